// Reports the sessions of opencode 1, which runs its plugins in the client's own process.
import { permissionWait, replyEnd, retryAfter, wait } from "../shared/family.mjs"
import { startReporter } from "../shared/reporter.mjs"
import { Tracker } from "../shared/tracker.mjs"

const KEPT_AT_REST = 20
const QUESTION_MARK = /\?(?!\w)|[？؟]/

export default {
  id: "ccstatus",
  async server() {
    const tracker = new Tracker()
    // The client calls `dispose` at an exit, and at SIGTERM and SIGHUP.
    const reporter = startReporter({ agent: "opencode", removed_at_exit: true }, () => tracker.reports())
    const hear = reporter.listener(({ event }) => HANDLERS[event.type]?.(tracker, event.properties))
    return { event: async (input) => hear(input), dispose: reporter.stop }
  },
  // The server of opencode 2 loads this file too, and requires this. It cannot tell its clients apart.
  setup() {},
}

const HANDLERS = {
  "session.created": described,
  "session.updated": described,
  "session.deleted": (tracker, { info }) => tracker.forget(info.id),
  "session.status": statusChanged,
  "session.error": failed,
  "message.part.updated"(tracker, { part }) {
    const session = tracker.session(part.sessionID)
    session.retry = undefined
    // The person's own text has no times.
    if (part.type === "text" && part.time?.end) session.reply = replyEnd(part.text)
  },
  "message.part.delta": (tracker, { sessionID }) => tracker.session(sessionID), // a sign of life
  "permission.asked"(tracker, { id, sessionID, permission, patterns, metadata }) {
    const subject = metadata?.command ?? patterns?.join?.(", ")
    tracker.session(sessionID).waits.set(id, permissionWait(permission, subject, Date.now()))
  },
  "question.asked"(tracker, { id, sessionID, questions }) {
    tracker.session(sessionID).waits.set(id, wait("question", questions?.[0]?.question, Date.now()))
  },
  "permission.replied": (tracker, reply) => answered(tracker, reply, reply.reply === "reject"),
  "question.replied": (tracker, reply) => answered(tracker, reply, false),
  "question.rejected": (tracker, reply) => answered(tracker, reply, true),
}

function described(tracker, { info }) {
  const session = tracker.session(info.id, info.parentID)
  Object.assign(session, { cwd: info.directory, title: info.title, agentType: info.agent })
}

// Every turn ends in the same "idle". So `outcome` is kept at what it would be if that came next.
function statusChanged(tracker, { sessionID, status }) {
  const session = tracker.session(sessionID)
  if (status.type === "idle") {
    if (session.running) session.endedOffScreen = tracker.onScreen !== sessionID
    return tracker.setRunning(session, false)
  }
  if (status.type !== "busy" && status.type !== "retry") return
  // The client shows one session, and no event says which. A new turn is the sign of having moved on.
  const movedOn = !session.running && session.rootId === session.id
  tracker.setRunning(session, true)
  session.outcome = status.type === "retry" ? "interrupted" : "finished"
  if (status.type === "retry") session.retry = retryAfter(session.retry, status.next)
  if (!movedOn) return
  tracker.onScreen = sessionID
  tracker.forgetAtRest((root, newer) => newer >= KEPT_AT_REST || !mayNeedThePerson(root))
}

/** Whether a session at rest has news that they have not seen, or may have asked them something. */
function mayNeedThePerson({ outcome, endedOffScreen, reply }) {
  return outcome !== "interrupted" && (endedOffScreen || QUESTION_MARK.test(reply ?? ""))
}

function failed(tracker, { sessionID, error }) {
  const session = tracker.session(sessionID)
  session.outcome = error?.name === "MessageAbortedError" ? "interrupted" : "failed"
  session.error = error?.data?.message ?? error?.name
  if (!session.running) session.since = Date.now() // as with an unknown model: no turn ever began
}

function answered(tracker, { sessionID, requestID }, refused) {
  const session = tracker.session(sessionID)
  session.waits.delete(requestID)
  if (refused) session.outcome = "interrupted"
}
