// A family is a root session followed by the child sessions under it, and makes one report. A session is
// {id, cwd, title, agentType, running, since, outcome, error, reply, waits, tasks}. `since` is when its last
// turn began or, once that is over, ended; `outcome` is then "finished", "failed" or "interrupted".
// `activeAt` is its last event, and `retry` is set by `retryAfter` while the API refuses it.
// A task that is over also has `status` and `ended_at`.
import { mask } from "./secrets.mjs"

const ENDED_TASKS_KEPT = 10
const RETRYING_AFTER_MS = 60_000
const QUOTA_WAIT_MS = 5 * 60_000
const SILENT_AFTER_MS = 10 * 60_000
const REPLY_LENGTH = 1000 // enough for a question and its options
const CODE_BLOCK = /^[ \t]*(`{3,}|~{3,})[^`\n]*\n[^]*?(^[ \t]*\1+[ \t\r]*$|(?![^]))/gm

export function reportOf(family) {
  const [root] = family
  // A prompt ends with its turn, though an interrupt may not say so.
  const waits = family.flatMap((session) => (session.running ? [...session.waits.values()] : []))
  waits.sort((a, b) => a.since - b.since)
  const subagents = family.slice(1).filter((child) => child.running)
  const tasks = family.flatMap((session) => session.tasks)
  const ended = tasks.filter((task) => task.ended_at).sort((a, b) => a.ended_at - b.ended_at)
  const state = stateOf(root, waits)
  const finished = state === "idle" && root.outcome === "finished"
  return {
    id: root.id,
    cwd: absolutePath(root.cwd),
    title: text(root.title),
    state,
    since: waits[0]?.since ?? root.since,
    unseen: finished,
    reply: finished ? root.reply : undefined,
    error: state === "error" ? text(root.error) : undefined,
    waits,
    tasks: [...tasks.filter((task) => !task.ended_at), ...subagents.map(subagentTask)],
    ended_tasks: ended.slice(-ENDED_TASKS_KEPT),
    ...(state === "working" && hindrance(family)),
  }
}

/** A session's `retry` after one more refusal. `next` is the time of the next attempt. */
export function retryAfter(earlier, next) {
  const now = Date.now()
  if (next - now > QUOTA_WAIT_MS) return { since: next, quotaMetAt: now }
  return { since: Math.min(earlier?.since ?? now, now) }
}

/** The fields that say why a working family does not move, if it does not. */
function hindrance(family) {
  const [{ retry }] = family
  const now = Date.now()
  if (retry?.quotaMetAt && now < retry.since) {
    return { state: "error", since: retry.quotaMetAt, error: "usage limit", resets_at: retry.since }
  }
  if (now - retry?.since > RETRYING_AFTER_MS) return { held_up: "retrying", held_up_since: retry.since }
  const movedAt = Math.max(...family.flatMap((session) => [session.since ?? 0, session.activeAt ?? 0]))
  const stillSince = Math.max(movedAt, retry?.since ?? 0)
  return now - stillSince >= SILENT_AFTER_MS && { held_up: "silent", held_up_since: stillSince }
}

export function atRest(family) {
  return family.every((session) => !session.running && session.tasks.every((task) => task.ended_at))
}

/** The end of a reply, for ccstatus to sum up. Code blocks go first, or a cut could turn one into prose. */
export function replyEnd(reply) {
  const prose = text(reply)?.replace(CODE_BLOCK, "").trimEnd()
  return prose && mask(prose.slice(-8 * REPLY_LENGTH)).slice(-REPLY_LENGTH)
}

export function wait(kind, label, since) {
  return { kind, label: text(label) ?? "", since }
}

export function permissionWait(tool, subject, since) {
  return wait("permission", text(tool) && `approve ${tool}${text(subject) ? `: ${subject}` : ""}`, since)
}

export function newTask(id, kind, description, startedAt) {
  return { id, kind, description: text(description), started_at: startedAt }
}

export function shellTask(id, command, startedAt, output) {
  return { ...newTask(id, "shell", command, startedAt), command: text(command), output: absolutePath(output) }
}

function subagentTask({ id, title, agentType, since }) {
  return { ...newTask(id, "subagent", title, since), agent_type: text(agentType) }
}

function stateOf(root, waits) {
  if (waits.length > 0) return "blocked"
  if (root.running) return "working"
  return root.outcome === "failed" ? "error" : "idle"
}

/** One value of the wrong type would have the whole report refused. */
function text(value) {
  return typeof value === "string" && value ? value : undefined
}

function absolutePath(value) {
  return text(value)?.startsWith("/") ? value : undefined
}
