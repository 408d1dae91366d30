"""Masks secrets in text: the name stays, and the value becomes `***`.

A rule is a pattern whose one group is kept; the rest of its match is the secret. No secret reaches over
`$(`, a backtick, a line break or the start of another command, so nothing that will be run is hidden.

The plugins apply the same patterns, from integrations/shared/secrets.json. So they hold only what
JavaScript reads too, after an optional `(?i)`. `python -m tests.model.test_secrets` writes that file.
"""

import re

MASK = "***"

# Values

_NOT_RUN = r"(?!\$[({]|[<>]\()"  # no substitution begins here
_STOPS = r"\\`\r\n↵…"  # for a character class; the last two mark a line break and a cut
_ESCAPED = r"""\\(?![n;|]|["'](?!\w)|\$\(|`)[^\r\n]"""
_END = r"""(?![^\s"'`;|&<>(),.\]}\\…])"""
_KEY_LIKE = r"(?=[\w+/.~-]{0,40}\d)(?=[\w+/.~-]{8})"
_BARE = rf"""(?![,}}\]]+(?:\s|$))(?:{_NOT_RUN}[^\s"';|&<>(){_STOPS}]|{_ESCAPED})+"""
# What stands in a secret's place and is none: a variable, a path, a call, a pattern or a keyword.
_NO_SECRET = (
    r"(?!(?<!')\$(?:[A-Za-z_]\w*|\d)(?![\w$!@#%^*])|\$['\"]|~/|\.\.?/|/(?:[a-z]{3,10}|Users)?(?![\w+])"
    r"|(?<!['\"])[\w.]{1,80}(?:\([\w\"')]|\[[\"'])|(?:process\.env|os\.environ|self|args)\."
    r"|\{\{|%s|\.[*+]|\[\^|<[a-z_ -]{1,40}>"
    r"|(?:[\w./-]{1,80}\.(?:json|pem|key|txt|conf|ya?ml)|[\w.-]{1,40}/[\w./-]{1,80}\.[a-z]{2,4}|[a-z]+/|\d"
    r"|true|false|on|off|yes|no|null|none|nil|str|string|required|missing|expired|invalid|disabled|mock)"
    rf"(?!\.\w){_END})"
)


def _quoted(quote: str) -> str:
    """The text after an opening quote. It passes `;`, `|` or `&` only if the quote closes in that word.

    A quote before a space or one of those signs closes an earlier text, as in `grep "token=" file`.
    So may one that never closes, as in `env "TOKEN="a rm file`: then only a word is taken.
    """
    words = rf"(?:{_NOT_RUN}[^{quote};|&{_STOPS}]|{_ESCAPED})*"
    last_word = rf"(?:{_NOT_RUN}[^{quote}\s{_STOPS}]){{1,200}}(?=\\?{quote}(?!\w))"
    closes = rf"(?=[^{quote}…]*(?:(?<!\s){quote}|…))"
    start = rf"(?<={quote})(?![\s;|&){quote}{_STOPS}]){_NOT_RUN}"
    sign_and_word = rf"(?<={quote})[;|&)]{_KEY_LIKE}\w+(?={quote}(?!\w))"  # as in '&abc123def'
    return rf"(?:{start}(?:{closes}{words}(?:{last_word})?|{_BARE})|{sign_and_word})"


_OPENING = r"""(?:[$N]?\\?["'])?"""  # also as in $'x' and in SQL's N'x'
_VALUE = rf"""{_NO_SECRET}(?:{_quoted('"')}|{_quoted("'")}|(?<!["']){_BARE})"""

# Names

_NO_MODELS_TOKEN = "(?<!(?:max|pad|bos|eos|unk|sep|cls)[_-])(?<!mask[_-])"  # as in --pad_token
_NAME = (
    rf"(?:pass(?:word|wd|phrase|code|in|out)|secret|{_NO_MODELS_TOKEN}token|credentials?|creds|authorization"
    r"|(?:api|access|account|app|auth|client|encryption|licen[cs]e|master|priv|private|secret|signing"
    r"|subscription)[_-]?key|(?:store|key|db|ssh|smtp|admin|root|user|require)(?:pass|pwd?)|seed_phrase"
    r"|(?<![a-z])(?:pass|pwd?|auth|jwt|otp|mnemonic))(?:[_-]?(?:\d+|base|value|string|confirm(?:ation)?))?"
)
_NAME_WORDS = ("pass", "secret", "token", "cred", "auth", "key", "pw", "jwt", "otp", "mnemonic", "seed_")
_ROUGH_NAME = rf"(?:{'|'.join(_NAME_WORDS)})[\w-]{{0,20}}"
_NO_SECRET_KEY = "(?<!SORT|HASH)(?<!CACHE|ISSUE)(?<!PUBLIC|OBJECT)(?<!PROJECT|FOREIGN)(?<!PARTITION)"
_SUFFIX = (  # as in TOKEN_PROD, but not in TOKEN_FILE
    r"(?:_(?!(?:FILE|PATH|DIR|NAME|ID|UR[IL]|ENDPOINT|TYPE|LIMIT|COUNT|BUDGET|SIZE|LENGTH|TTL|EXPIR[A-Z]+"
    r"|TIMEOUT|COMMAND|CMD|PREFIX|HEADER)(?![A-Z]))[A-Z\d]{1,20}){0,3}"
)
# In capitals more names tell, such as STRIPE_KEY.
_VARIABLE = rf"(?:PASSWORD|SECRET|(?<!MAX_)TOKEN|_PASS|_PAT|_PIN|{_NO_SECRET_KEY}(?<!PRIMARY)_KEY){_SUFFIX}"
# These tell only if the value looks like a key.
_VAGUE_NAME = rf"(?:{_NAME}|(?:{_NO_SECRET_KEY}[_.-]|(?<![\w.-]))(?:key|pat)|bearer|cookie|salt)s?{_SUFFIX}"
_SWITCHES = "no|ask|with|show|use|max|skip|disable|enable|require|reset|rotate"  # --skip-auth has no value
_SCHEME = r"(?:bearer|basic|token|bot|oauth|ssws|[a-z-]{0,20}key) "
_NO_SENTENCE = r"(?![a-z-]{1,24}(?:'[a-z]{1,2})?[,.]? +[a-z(*])"  # as in `auth: fix the login`


def _option(programs: str, flag: str) -> str:
    """One of these programs, and its command line up to a flag."""
    another_command = r"&&|\|[| ]|; (?![\w-]{1,40}=)|(?<!\\)\n|(?<!\\ )↵"
    return rf"\b(?:{programs})(?= )(?:(?!{another_command}|\b(?:{programs}) )[\s\S])*? (?:{flag})"


_PEM_GAP = r"(?:[\s↵]|\\[nr]){0,20}"
_IN_URL = rf"""{_NOT_RUN}[^\s"'/{_STOPS}]"""
_IN_URL_WORD = rf"(?![;|&<>]){_IN_URL}"
_COOKIE = rf"""[\w.-]{{1,80}}=(?!\$)(?:{_NOT_RUN}[^\s"';|&<>(){_STOPS}])+"""
_KNOWN_KEYS = (
    r"sk-(?:(?:ant|proj|svcacct|admin|or)-(?=[\w-]{12})|(?=[\w-]{0,60}[A-Za-z\d]{16}))(?=[\w-]{0,60}[A-Z\d])[\w-]+",
    r"(?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat)_\w{12,}",
    r"(?:(?:hf|npm|gsk|sbp|ntn|r8|shpat|dop_v1|lin_api)_|xai-|pplx-|AGE-SECRET-KEY-)[A-Za-z\d]{28,}",
    r"(?:gl(?:pat|rt)-|xox[a-z]-|xapp-|pypi-AgE|AIza|GOCSPX-|ya29\.|hvs\.|sb_secret_|dckr_pat_)[\w-]{10,}",
    r"A[KS]IA[A-Z\d]{16}\b",
    r"SG\.[\w-]{20,}\.[\w-]{20,}",
    r"eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?",
)
_KNOWN_KEY_WORDS = (
    *("sk-", "k_live", "k_test", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "hf_", "npm_"),
    *("gsk_", "glpat-", "glrt-", "xox", "xapp-", "pypi-", "aiza", "ya29", "hvs.", "akia", "asia", "sg."),
    *("eyj", "sb", "shpat_", "dop_v1_", "lin_api_", "xai-", "age-secret", "gocspx-", "ntn_", "r8_", "pplx-"),
)
_PROGRAM_WORDS = (
    *("mysql", "mariadb", "mongo", "redis-cli", "sqlcmd", "sshpass", " login ", "twine", "gh secret"),
    *("zip ", "7z ", "ldap", "openssl enc", "ssh-keygen", "cqlsh", "cypher-", "mosquitto_", "ipmitool"),
    *("useradd", "usermod", "security ", "rar ", "snmp", "hash-password"),
)
_PLACE_WORDS = (
    *("smbclient", "rpcclient", "lftp ", "xfreerdp"),
    *("rabbitmqctl", "mc alias", "wpa_passphrase", "passwd -"),
)
_JOINED_P = "-p(?!rint|rune|ath|erm|latform|reserve)"  # as in -psecret
_FLAG = r"-\w{1,8} (?:\d{1,2} )?"  # as in -b or -C 10
_WORD = r"[\w.@:/~$][\w.@:/~$-]{0,200} "  # a plain argument
_READS_A_SECRET = "(?:sudo -S|--password-stdin|--with-token|secret (?:set|put) |vercel env add|chpasswd)"
_READER_WORDS = ("sudo -s", "-stdin", "--with-token", "secret ", "env add", "chpasswd")

# Compiling a pattern takes milliseconds. So each rule begins with two cheaper tests of the text in lower
# case: it holds one of some words, and it fits a rough pattern.
RULES: tuple[tuple[tuple[str, ...], str, str], ...] = (
    (  # the body of a private key
        ("private key",),
        "-----",
        rf"(-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY[A-Z ]{{0,6}}-----)(?:{_PEM_GAP}[A-Za-z\d+/=]{{16,}})+"
        rf"(?:{_PEM_GAP}[A-Za-z\d+/=]+(?={_PEM_GAP}-----END))?",
    ),
    (  # https://user:password@host
        ("://",),
        "@",
        rf"""(://[^\s"'/:]*:)(?!\$\w+@|\d+[/?#;|&,])"""
        rf"(?:(?:(?:{_IN_URL_WORD})+(?:[;|&][\w!#%^*+=.-]*)?|(?:(?![@:]){_IN_URL_WORD}|/){{1,100}})"
        rf"(?=@(?!sha256:))|(?:{_IN_URL_WORD})+(?=[;|&<>](?:{_IN_URL}){{0,100}}@))",
    ),
    (("://",), "@", rf"(://){_KEY_LIKE}[\w-]{{20,}}(?=:?@)"),  # https://token@host
    (  # sqlplus user/password@db
        ("sqlplus ", "pdp "),
        "@",
        rf"""(\b(?:sqlplus(?: -\w+)?|expdp|impdp) {_OPENING}\w+/)(?!\$)(?:{_IN_URL_WORD}){{1,100}}(?=@)""",
    ),
    (("@tcp(", "@unix("), "", rf"(\w:)(?!\$\w+@)(?:{_IN_URL_WORD}){{1,100}}(?=@(?:tcp|unix)\()"),  # Go's DSN
    (  # the address of a webhook or a bot
        ("hooks.slack.com", "/api/webhooks", "api.telegram.org"),
        "",
        r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot)\w[\w:/-]+",
    ),
    (  # Bearer x, Authorization: Any-Scheme x
        ("bearer ", "authorization:"),
        "",
        rf"(?i)(\bbearer +|authorization: +[a-z-]{{1,24}} +){_KEY_LIKE}[\w+/.~=-]+",
    ),
    (  # Cookie: a=1; b=2
        ("cookie", " -b "),
        "=",
        rf"""(?i)((?:cookie["']?: ?|--cookie[ =]|{_option("curl", "-b ")}){_OPENING})"""
        rf"{_COOKIE}(?:; ?{_COOKIE})*",
    ),
    (  # password=x, and parts of a URL
        (*_NAME_WORDS, "sig", "session"),
        rf"(?:{_ROUGH_NAME}\W?\]?|sig|signature|session_?id)=",
        rf"(?i)((?:{_NAME}(?:\W?\])?|[?&](?:key|sig|(?:x-\w+-)?signature)|session_?id)=(?!=){_OPENING})"
        rf"{_VALUE}",
    ),
    (  # STRIPE_KEY=x
        (*_NAME_WORDS, "_pat", "_pin"),
        r"(?:pass|secret|token|_pat|_pin|key)\w{0,70}=",
        rf"((?:{_VARIABLE}=(?!=)|\bKEY=(?=['\"]?{_KEY_LIKE})){_OPENING}){_VALUE}",
    ),
    (  # STRIPE_KEY: x, "STRIPE_KEY" = "x", set -x API_TOKEN x
        ("_pass", "_secret", "_token", "_pat", "_key"),
        r"_(?:pass|secret|token|pat|key)\S{0,70} .{0,44}\d",
        rf"""({_VARIABLE}(?:["'`]\]?)?(?::| =| to)? [`"']?)(?![\w-]{{0,80}}[/.][a-z]){_KEY_LIKE}{_VALUE}""",
    ),
    (  # stripe_key=x, X-Admin-Key: x, --key x, TOKENS=x
        (*_NAME_WORDS, "bearer", "cookie", "salt", "pat"),
        rf"(?:{_ROUGH_NAME}|bearer|cookie|salt|\bpat|_pat)\W{{1,5}}[\w+-]{{0,40}}\d",
        rf"""(?i)((?:{_VAGUE_NAME}(?:=|: |["'](?:: ?| (?=["'])))|(?<!CACHE)-(?:key|pat) )["']?)"""
        rf"(?![\w-]{{0,80}}[/.:]){_KEY_LIKE}(?=\d*[a-z]){_VALUE}",
    ),
    (  # "password": "x", X-Api-Key: x, Authorization: Bearer x, password = x, ${PASSWORD:-x}
        _NAME_WORDS,
        rf"{_ROUGH_NAME}\W{{0,3}}(?:[:>]| +:?=)",
        rf"""(?i)((?!(?<![\w-])(?:pass|auth): (?!["']|{_KEY_LIKE})|\bpass: (?:test|\w{{1,40}}[/.])"""
        rf"""|(?<!-)auth:\w|(?<=unexpected )token)"""
        rf"""{_NAME}(?:\\?["']\]?|\*\*)?"""
        rf"""(?::(?:\*\*| str(?:ing)? =)? +| +:?=>? +|:-"""
        rf"""|:(?=\\?["']|{_SCHEME})|:{_KEY_LIKE}|(?<=["']) ?: ?|>(?=\S{{1,99}}</))"""
        rf"""{_OPENING}(?:{_SCHEME}|(?<=["'])|{_NO_SENTENCE}(?![-{{[|*]|\d{{1,3}}{_END})))"""
        rf"(?!{_SCHEME}){_VALUE}",
    ),
    (  # --password x, config set token x
        _NAME_WORDS,
        rf"(?:(?<![\w-])-|set |config |ngrok )\S{{0,61}}{_ROUGH_NAME} ",
        rf"(?i)((?:(?<![\w-])--?(?!-|auth [a-z.]+{_END}|(?:{_SWITCHES})-)"
        rf"|\b(?:config|configure) set |\bngrok (?:config )?)[\w./:-]{{0,60}}?{_NAME} +(?:\\ ?[\n↵] *)?"
        rf"{_OPENING})(?!-|\\ ?[\n↵]|id=|(?:flag|option|is|and|or|to) ){_VALUE}",
    ),
    (  # the password is x, in a reply
        ("password", "secret", "token", "api key"),
        r"(?:password|secret|token|key)(?:.{0,90}\d| is `)",
        r"(?i)((?:password|secret|token|api key)(?:\*\*)?(?: for [\w @.-]{1,40}?(?= is))?"
        r"(?:(?: is:?| is now| to|:|(?<=password)) (?:[`\"']|\*\*)?|(?::\*\*)? `|(?<=password)\(['\"]))"
        r"(?!base\d\d|sha\d|argon2|bcrypt|[a-z]{1,40}_(?:token|secret|key|v?\d\b))"
        r"(?:(?=[^\s`]{0,40}\d)|(?<=password is `)(?=[a-z]{12}))"
        r"\w[\w!@#%^*+=-]{4,}[\w!@#%^+=-](?![\w(/-]|\.\w)",
    ),
    (  # --name /db/password --value x, and name: DB_PASSWORD above value: x
        ("--value", " value: "),
        _ROUGH_NAME,
        rf"""(?i)({_NAME}["']?(?:(?: [\w=/:.-]{{1,60}}){{0,6}} --value[ =]|[\s↵]{{1,20}}value: )"""
        rf"{_OPENING}){_VALUE}",
    ),
    (  # SQL
        ("password '", " by '"),
        "",
        rf"""(?i)((?:\bpassword|\bidentified (?:with \w+ )?by) '(?:\\'')?)(?!\\''){_quoted("'")}""",
    ),
    (  # curl -u user:password
        ("curl", "http ", "https "),
        " -[a-z]{0,4}u|-user| -a ",
        rf"""((?:{_option("curl", "-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =]")}"""
        rf"""|{_option("https?", "-a ")}){_OPENING}[^\s:"']{{0,100}}:)(?!\$\w){_BARE}""",
    ),
    (("curl",), " -u ", rf"""( -u {_OPENING}){_KEY_LIKE}[\w-]{{16,}}(?=:(?![^\s"']))"""),  # curl -u key:
    (  # short options that take a password
        _PROGRAM_WORDS,
        " --?[pabknwx]| auth |vault ",
        rf"""((?:{_option("mysql[a-z]*|mariadb(?:-dump)?|7z|rar", _JOINED_P)}"""
        rf"""|\bsshpass -p ?|\bvault login |{_option("(?:docker|podman|registry|az|oc|cf) login", "-p ?")}"""
        rf"""|{_option("twine|mongo[a-z]+|cqlsh|cypher-shell", "-p ?")}"""
        rf"""|{_option("sqlcmd|zip|unzip|mosquitto_.ub|ipmitool", "-P ?")}"""
        rf"""|{_option("ldap[a-z]+", "-w ")}|{_option("openssl enc", "-k ")}"""
        rf"""|{_option("ssh-keygen", "-[NP] ")}|{_option("redis-cli", "-a |AUTH ")}"""
        rf"""|{_option("user(?:add|mod)|security [a-z]+-keychain", "-p ")}"""
        rf"""|{_option("security add-[a-z]+-password", "-w ")}|{_option("snmp[a-z]+", "-[AX] ")}"""
        rf"""|{_option("hash-password", "-p |--plaintext ")}"""
        rf"""|{_option("gh secret set", "-b |--body[ =]")}){_OPENING})(?!-|\d+:\d){_VALUE}""",
    ),
    (  # a password that only its place tells, as in `smbclient -U user%password`
        _PLACE_WORDS,
        "",
        rf"""((?:(?:{_option("smbclient|rpcclient", "-U ?")}|{_option("lftp", "-u ")})"""
        rf"""{_OPENING}[\w.@\\/-]+[%,]|{_option("xfreerdp3?", "/p:")}{_OPENING}"""
        rf"""|\b(?:rabbitmqctl (?:add_user|change_password) {_WORD}|mc alias set {_WORD}{_WORD}{_WORD}"""
        rf"""|wpa_passphrase {_WORD}|openssl passwd (?:-salt {_WORD}|-(?:\d|apr1) ){{1,2}}"""
        rf"""|htpasswd (?=(?:{_FLAG}){{0,3}}-\w*b)(?:{_FLAG}){{1,4}}(?:{_WORD}){{1,2}}"""
        rf"""(?!{_WORD}[^\s;|&<>↵])){_OPENING}))(?!-){_VALUE}""",
    ),
    (  # echo x | sudo -S
        _READER_WORDS,
        r"(?:echo|printf) .{1,210}\|",
        rf"""(\b(?:echo (?:-n )?|printf (?:['"]?%s['"]? )?){_OPENING})"""
        rf"(?=[^\s|]{{1,200}} ?\|[^|;&]{{0,100}}{_READS_A_SECRET}){_VALUE}",
    ),
    (_READER_WORDS, "<<<", rf"({_READS_A_SECRET}[^|;&<\n↵]{{0,100}}<<< ?{_OPENING}){_VALUE}"),
    (_KNOWN_KEY_WORDS, r"[\w-]{15}", rf"(^|[^\w-])(?:{'|'.join(_KNOWN_KEYS)})"),
)
_ALL_WORDS = {word for words, _, _ in RULES for word in words}


def mask(text: str) -> str:
    lowered = text.lower()
    found = {word for word in _ALL_WORDS if word in lowered}
    if not found:
        return text
    for words, rough_pattern, pattern in RULES:
        if not found.isdisjoint(words) and re.search(rough_pattern, lowered):
            text = re.sub(pattern, rf"\1{MASK}", text, flags=re.ASCII)
    return text
