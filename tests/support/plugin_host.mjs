// Stands in for opencode or dsh: `node plugin_host.mjs HOST PLUGIN`. Each line of stdin is a step,
// [name, ...arguments], and is answered with a line once the plugin has heard it.
import { EventEmitter } from "node:events"
import { createInterface } from "node:readline"
import { setTimeout as pause } from "node:timers/promises"
import { pathToFileURL } from "node:url"

const HOSTS = {
  async opencode1({ default: plugin }) {
    await plugin.setup({})
    const hooks = await plugin.server({})
    return { emit: (event) => hooks.event({ event }), unload: hooks.dispose }
  },

  opencode2({ default: plugin }) {
    const events = new EventEmitter()
    let store = { sessions: {}, running: [], permissions: [], forms: [], shells: [], tabs: [] }
    const root = (id) => (store.sessions[id]?.parentID ? root(store.sessions[id].parentID) : id)
    const bySession = (name) => ({ list: (id) => store[name].filter((item) => item.sessionID === id) })
    const unload = plugin.setup({
      data: {
        listen(handler) {
          events.on("event", handler)
          return () => events.off("event", handler)
        },
        session: {
          get: (id) => store.sessions[id],
          root,
          family: (id) => Object.keys(store.sessions).filter((member) => root(member) === root(id)),
          status: (id) => (store.running.includes(id) ? "running" : "idle"),
          permission: bySession("permissions"),
          form: bySession("forms"),
        },
        shell: { list: () => store.shells, get: (id) => store.shells.find((shell) => shell.id === id) },
      },
      ui: {
        tabs: { list: () => store.tabs.map((sessionID) => ({ sessionID })) },
        router: { current: () => ({ type: store.screen ? "session" : "home", sessionID: store.screen }) },
      },
    })
    function change(changes, event) {
      store = { ...store, ...changes }
      if (event !== undefined) events.emit("event", { details: event })
    }
    return { change, unload }
  },

  dsh(plugin) {
    const events = new EventEmitter()
    const registry = { archivedSessionIds: [] }
    let jobs = []
    let unload
    plugin.apply({
      on: (name, handler) => events.on(name, handler),
      get: (service) => ({ workspaceRegistry: registry })[service],
      effect: (start) => (unload = start()),
      jobs: { list: () => jobs, onJobsChanged: (handler) => events.on("jobs", handler) },
    })
    return {
      emit: (...event) => events.emit(...event),
      archive: (id) => registry.archivedSessionIds.push(id),
      jobs(owner, changed) {
        jobs = changed
        events.emit("jobs", owner)
      },
      unload,
    }
  },
}

function advanceClock(milliseconds) {
  const now = Date.now
  Date.now = () => now() + milliseconds
}

const [host, plugin] = process.argv.slice(2)
const steps = { advanceClock, pause, ...(await HOSTS[host](await import(pathToFileURL(plugin)))) }
for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...values] = JSON.parse(line)
  await steps[name](...values)
  console.log("ok")
}
