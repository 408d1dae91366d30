// Sessions as far as events have told of them, for hosts that cannot be asked. family.mjs has their shape.
import { atRest, reportOf } from "./family.mjs"

export class Tracker {
  #sessions = new Map()
  onScreen // the id of the root that the person last prompted, for a host that shows only one

  /** The session that an event is about, which is made if it is new. */
  session(id, parentId) {
    if (typeof id !== "string" || !id) throw new TypeError("not a session id")
    if (!this.#sessions.has(id)) this.#sessions.set(id, { id, rootId: id, waits: new Map(), tasks: [] })
    const session = this.#sessions.get(id)
    session.activeAt = Date.now()
    if (parentId) session.rootId = this.session(parentId).rootId
    return session
  }

  setRunning(session, running) {
    if (running === Boolean(session.running)) return
    Object.assign(session, { running, since: Date.now(), retry: undefined })
    session.waits.clear()
    if (running) session.reply = undefined
  }

  /** Forgets a session and, if it is a root, its children. */
  forget(id) {
    for (const session of this.#sessions.values()) {
      if (session.id === id || session.rootId === id) this.#sessions.delete(session.id)
    }
  }

  /** Forgets each family in which nothing runs, if `isLeft(its root, how many such are newer)`. */
  forgetAtRest(isLeft) {
    const roots = this.#families().filter(atRest).map(([root]) => root)
    roots.sort((a, b) => (b.since ?? 0) - (a.since ?? 0))
    for (const root of roots.filter(isLeft)) this.forget(root.id)
  }

  /** Leaves out sessions that have had no turn, such as an old one that was only renamed. */
  reports() {
    return this.#families().filter(([root]) => root.since).map(reportOf)
  }

  #families() {
    const sessions = [...this.#sessions.values()]
    const roots = sessions.filter((session) => session.rootId === session.id)
    const families = new Map(roots.map((root) => [root.id, [root]]))
    for (const session of sessions) {
      if (session.rootId !== session.id) families.get(session.rootId)?.push(session)
    }
    return [...families.values()]
  }
}
