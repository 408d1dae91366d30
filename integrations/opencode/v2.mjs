// Reports the sessions that one opencode 2 client shows. As a terminal plugin it has that client's pid.
// The client's store says what is so now. Events add when it began and how a turn ended.
import { atRest, permissionWait, replyEnd, reportOf, retryAfter, shellTask, wait } from "../shared/family.mjs"
import { startReporter } from "../shared/reporter.mjs"

const OUTCOMES = {
  "session.execution.started": undefined,
  "session.execution.succeeded": "finished",
  "session.execution.failed": "failed",
  "session.execution.interrupted": "interrupted",
}

const PROGRESS = /^session\.(execution|text|reasoning|tool)\./
const ON_SCREEN_RANK = 2 ** 50 // more than any time

export default {
  id: "ccstatus",
  setup(context) {
    const client = new Client(context)
    const reporter = startReporter({ agent: "opencode" }, () => client.reports())
    const unlisten = context.data.listen(reporter.listener(({ details }) => client.hear(details)))
    return () => {
      unlisten()
      return reporter.stop()
    }
  },
}

class Client {
  #turns = new Map() // by session id: the last start or end that we heard
  #replies = new Map() // by session id: the last text of that turn
  #askedAt = new Map() // by permission or form id
  #backgroundShells = new Map() // by shell id: {sessionId, task}
  #visitedAt = new Map() // by session id: when it was last brought on screen
  #retries = new Map() // by session id
  #heardAt = new Map() // by session id: its last event
  #startedAt = Date.now()
  #onScreen

  constructor({ data, ui }) {
    this.data = data
    this.ui = ui
  }

  hear({ type, created, data }) {
    if (type !== "session.viewed") this.#heardAt.set(data.sessionID, created)
    if (PROGRESS.test(type)) this.#retries.delete(data.sessionID)
    if (type in OUTCOMES) {
      this.#turns.set(data.sessionID, { at: created, outcome: OUTCOMES[type], error: data.error?.message })
      if (type === "session.execution.started") this.#replies.delete(data.sessionID)
    } else if (type === "session.retry.scheduled") {
      this.#retries.set(data.sessionID, retryAfter(this.#retries.get(data.sessionID), data.at))
    } else if (type === "session.text.ended") {
      this.#replies.set(data.sessionID, replyEnd(data.text))
    } else if (type === "permission.asked" || type === "form.created") {
      this.#askedAt.set((data.form ?? data).id, created)
    } else if (type === "session.tool.success" && data.metadata?.shellID) {
      this.#noteBackground(this.data.shell.get(data.metadata.shellID)) // it has outlived its tool call
    } else if (type === "shell.exited" && this.#backgroundShells.has(data.id)) {
      Object.assign(this.#backgroundShells.get(data.id).task, { status: exitStatus(data), ended_at: created })
    }
  }

  reports() {
    this.#lookAtScreen()
    const shown = new Set([this.#onScreen, ...this.ui.tabs.list().map((tab) => tab.sessionID)])
    return [...shown].flatMap((id) => {
      if (!id || !this.data.session.get(id)) return []
      const family = this.#family(id)
      const onlyRestored = !this.#visitedAt.has(id) && !this.#turns.has(id) && atRest(family)
      return onlyRestored ? [] : { ...reportOf(family), rank: this.#rank(id) }
    })
  }

  #lookAtScreen() {
    const route = this.ui.router.current()
    const id = route.type === "session" ? this.data.session.root(route.sessionID) : undefined
    if (id !== this.#onScreen) this.#visitedAt.set(id, Date.now())
    this.#onScreen = id
  }

  // Clients in one directory share their tabs, so all report the same sessions.
  // The one that has a session on screen comes first, then the last one that had.
  #rank(id) {
    if (!this.#visitedAt.has(id)) return undefined
    return this.#visitedAt.get(id) + (id === this.#onScreen ? ON_SCREEN_RANK : 0)
  }

  #family(rootId) {
    const ids = new Set([rootId, ...this.data.session.family(rootId)])
    const known = [...ids].map((id) => this.data.session.get(id)).filter(Boolean)
    return known.map((info) => this.#session(info))
  }

  #session({ id, title, agent: agentType, location, time }) {
    const running = this.data.session.status(id) === "running"
    const storedAt = Math.max(time.created, time.busy ?? 0, time.idle ?? 0)
    const heard = this.#turns.get(id)
    const { at: since, outcome, error } = heard?.at >= storedAt ? heard : { at: storedAt }
    return {
      ...{ id, cwd: location.directory, title, agentType, running, since, outcome, error },
      reply: this.#replies.get(id),
      retry: this.#retries.get(id),
      activeAt: this.#heardAt.get(id) ?? this.#startedAt,
      waits: this.#waits(id, since),
      tasks: this.#shells(id, location, running),
    }
  }

  #waits(sessionId, turnStart) {
    const permissions = this.data.session.permission.list(sessionId) ?? []
    const forms = this.data.session.form.list(sessionId) ?? []
    for (const { id } of [...permissions, ...forms]) {
      if (!this.#askedAt.has(id)) this.#askedAt.set(id, turnStart) // asked before this client began
    }
    const waits = [
      ...permissions.map(({ id, action, resources }) =>
        permissionWait(action, resources?.join?.(", "), this.#askedAt.get(id)),
      ),
      ...forms.map((form) => formWait(form, this.#askedAt.get(form.id))),
    ]
    // The store keeps the prompts of a turn that was interrupted from elsewhere.
    return waits.filter(({ since }) => since >= turnStart)
  }

  #shells(id, location, running) {
    const shells = this.data.shell.list(location).filter((shell) => shell.metadata?.sessionID === id)
    // One that outlives a turn is in the background, even if it began before this client did.
    if (!running) for (const shell of shells) this.#noteBackground(shell)
    const tasks = [...this.#backgroundShells.values()].flatMap((it) => (it.sessionId === id ? it.task : []))
    // A shell that goes with its server sends no event.
    return tasks.filter((task) => task.ended_at || shells.some((shell) => shell.id === task.id))
  }

  #noteBackground(shell) {
    if (shell?.status !== "running" || this.#backgroundShells.has(shell.id)) return
    const task = shellTask(shell.id, shell.command, shell.time.started, shell.file)
    this.#backgroundShells.set(shell.id, { sessionId: shell.metadata.sessionID, task })
  }
}

function exitStatus({ status, exit }) {
  if (status === "killed") return "killed"
  return exit === 0 ? "completed" : "failed"
}

function formWait({ title, fields, metadata }, since) {
  if (metadata?.kind === "question") return wait("question", fields?.[0]?.description, since)
  return wait("elicitation", title, since)
}
