// Reports the sessions of dsh. Jobs have no `output`: reading it would take it away from the model.
import { newTask, permissionWait, replyEnd, shellTask, wait } from "../shared/family.mjs"
import { startReporter } from "../shared/reporter.mjs"
import { Tracker } from "../shared/tracker.mjs"

const KEPT_AT_REST = 20 // dsh keeps every session loaded
const OUTCOMES = { completed: "finished", "max-tokens": "finished", error: "failed" }

export const name = "ccstatus"
export const inject = ["jobs"]

export function apply(context) {
  const tracker = new Tracker()
  const { listener, stop } = startReporter({ agent: "dsh" }, () => {
    const archived = context.get("workspaceRegistry")?.archivedSessionIds ?? []
    tracker.forgetAtRest((root, newer) => newer >= KEPT_AT_REST || archived.includes(root.id))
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
    const session = tracked(agent.session)
    tracker.setRunning(session, status === "running")
    session.title ??= loggedTitle(agent.session.events)
  }

  function recorded(session, { type, data }) {
    const heard = tracked(session) // any record is a sign of life
    HANDLERS[type]?.(heard, data)
  }

  function jobsChanged(owner) {
    if (!owner) return
    // A subagent's job is counted as the child session that it is.
    tracked(owner.session).tasks = context.jobs
      .list(owner)
      .filter((job) => job.ownerSession === owner.id && job.kind !== "subagent")
      .map(jobTask)
  }

  context.effect(() => stop)
  context.on("agent/status", listener(statusChanged))
  context.on("session/event", listener(recorded))
  context.on("session/disposed", listener((session) => tracker.forget(session.id)))
  context.jobs.onJobsChanged(listener(jobsChanged))
}

const HANDLERS = {
  "session/title"(session, { title }) {
    if (session.rootId === session.id) session.title = title // a subagent keeps its label
  },
  "assistant/message"(session, { message }) {
    session.reply = replyEnd(message.content.findLast((block) => block.type === "text")?.text)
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
    const asked = permissionWait(toolName, input?.command ?? input?.file_path, Date.now())
    session.waits.set(id, { ...asked, description: typeof reason === "string" ? reason : undefined })
  },
  "approval/decided"(session, { id }) {
    session.waits.delete(id)
  },
}

/** A subagent's label and a resumed session's title are in the log, but come in no event. */
function loggedTitle(records) {
  const last = (type) => records.findLast((record) => record.type === type)?.data
  return last("subagent/descriptor")?.label ?? last("session/title")?.title
}

function jobTask({ id, kind, label, status, detail, startedAt, finishedAt }) {
  const task = kind === "bash" ? shellTask(id, label, startedAt) : newTask(id, "task", label, startedAt)
  // dsh calls a command "completed" whatever its exit code.
  return { ...task, status: /^exit code: [^0]/.test(detail) ? "failed" : status, ended_at: finishedAt }
}

/** Arguments are the model's own text, which need not be JSON. */
function parsed(json) {
  try {
    return JSON.parse(json)
  } catch {
    return undefined
  }
}
