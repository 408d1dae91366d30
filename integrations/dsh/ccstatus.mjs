// Reports the sessions of dsh. Jobs have no `output`: reading it would take it away from the model.
import { permissionWait, shellTask, wait } from "../shared/family.mjs"
import { startReporter } from "../shared/reporter.mjs"
import { Tracker } from "../shared/tracker.mjs"

// dsh keeps every session loaded. This is also how long ccstatus shows a finished turn as done.
const KEEP_AT_REST_MS = 30 * 60_000
const OUTCOMES = { completed: "finished", "max-tokens": "finished", error: "failed" }

export const name = "ccstatus"
export const inject = ["jobs"]

export function apply(context) {
  const tracker = new Tracker()
  const { listener, stop } = startReporter("dsh", () => {
    const archived = context.get("workspaceRegistry")?.archivedSessionIds ?? []
    tracker.forgetAtRest((root) => Date.now() - root.since > KEEP_AT_REST_MS || archived.includes(root.id))
    return tracker.reports()
  })

  function tracked({ id, header }) {
    // A fork has a parent too, but is a session of its own.
    const session = tracker.session(id, header.origin === "subagent" ? header.parentSession : undefined)
    session.cwd = header.cwd
    session.calls ??= new Map() // the arguments of each open tool call
    return session
  }

  function statusChanged({ agent, status }) {
    tracker.setRunning(tracked(agent.session), status === "running")
  }

  function jobsChanged(owner) {
    if (!owner) return
    // A subagent's job is counted as the child session that it is.
    tracked(owner.session).tasks = context.jobs
      .list(owner)
      .filter((job) => job.ownerSession === owner.id && job.kind !== "subagent" && !job.finishedAt)
      .map(jobTask)
  }

  context.effect(() => stop)
  context.on("agent/status", listener(statusChanged))
  context.on("session/event", listener((session, record) => HANDLERS[record.type]?.(tracked(session), record.data)))
  context.on("session/disposed", listener((session) => tracker.forget(session.id)))
  context.jobs.onJobsChanged(listener(jobsChanged))
}

const HANDLERS = {
  "session/title"(session, { title }) {
    session.title = title
  },
  "turn/end"(session, { reason }) {
    session.outcome = OUTCOMES[reason.kind] ?? "interrupted"
    session.error = reason.error?.message
    session.calls.clear()
  },
  "tool/call"(session, call) {
    session.calls.set(call.callId, call.arguments)
    if (call.name === "ask_user_question") {
      const question = parsed(call.arguments)?.questions?.[0]?.question
      session.waits.set(call.callId, wait("question", question, Date.now()))
    } else if (call.name === "exit_plan_mode") {
      session.waits.set(call.callId, wait("plan", "", Date.now()))
    }
  },
  "tool/result"(session, { message }) {
    session.calls.delete(message.source.callId)
    session.waits.delete(message.source.callId)
  },
  "approval/asked"(session, { id, toolName, callId, reason }) {
    const input = parsed(session.calls.get(callId))
    session.waits.set(id, permissionWait(toolName, input?.command ?? input?.file_path ?? reason, Date.now()))
  },
  "approval/decided"(session, { id }) {
    session.waits.delete(id)
  },
}

function jobTask({ id, kind, label, startedAt }) {
  const task = shellTask(id, label, startedAt)
  return kind === "bash" ? task : { id, kind: "task", description: task.command, started_at: startedAt }
}

/** Arguments are the model's own text, which need not be JSON. */
function parsed(json) {
  try {
    return JSON.parse(json)
  } catch {
    return undefined
  }
}
