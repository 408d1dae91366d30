// Masks secrets by ccstatus's own rules. secrets.json is written from ccstatus/model/secrets.py.
import fs from "node:fs"

const READ_LENGTH = 8 * 1024 // far more than a report keeps, so that a secret is whole when it is looked for
const RULES = JSON.parse(fs.readFileSync(new URL("./secrets.json", import.meta.url), "utf8")).map((pattern) =>
  pattern.startsWith("(?i)") ? new RegExp(pattern.slice(4), "gi") : new RegExp(pattern, "g"),
)

export function mask(text) {
  const start = text.length > READ_LENGTH ? `${text.slice(0, READ_LENGTH)}…` : text
  return RULES.reduce((masked, rule) => masked.replace(rule, "$1***"), start)
}
