// Sessions as far as events have told of them, for hosts that cannot be asked. family.mjs has their shape.
import { atRest, reportOf } from "./family.mjs"

export class Tracker {
  #sessions = new Map()

  /** The session with this id, which is made if it is new. */
  session(id, parentId) {
    if (typeof id !== "string" || !id) throw new TypeError("not a session id")
    if (!this.#sessions.has(id)) this.#sessions.set(id, { id, rootId: id, waits: new Map(), tasks: [] })
    const session = this.#sessions.get(id)
    if (parentId) session.rootId = this.session(parentId).rootId
    return session
  }

  setRunning(session, running) {
    if (running === Boolean(session.running)) return
    Object.assign(session, { running, since: Date.now() })
    session.waits.clear()
    if (running) session.reply = undefined
  }

  /** Forgets a session and, if it is a root, its children. */
  forget(id) {
    for (const session of this.#sessions.values()) {
      if (session.id === id || session.rootId === id) this.#sessions.delete(session.id)
    }
  }

  /** Forgets each family in which nothing runs and whose root `isLeft`. */
  forgetAtRest(isLeft) {
    for (const family of this.#families()) {
      if (atRest(family) && isLeft(family[0])) this.forget(family[0].id)
    }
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
