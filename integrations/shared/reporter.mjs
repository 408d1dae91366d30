// Keeps one report file for each session of a plugin. Nothing here throws at its host or makes it wait.
import { randomUUID } from "node:crypto"
import fs from "node:fs/promises"
import os from "node:os"
import path from "node:path"
import { mask } from "./secrets.mjs"

const SETTLE_MS = 100 // events come in bursts, and the states in between are not worth an alert
const POLL_MS = 1000 // for changes that come with no event, and to try a failed write again
const FILE_BYTES = 64 * 1024
const LABEL_LENGTH = 512 // more than ccstatus keeps, even in emoji, so that it marks the cut
const LONG_FIELDS = ["cwd", "output", "reply"]
const LONG_LENGTH = 4096
const UNMASKED_FIELDS = ["id", "cwd", "output", "machine"]

/**
 * Publishes what `describe()` returns, until `stop()`. Each report also gets `fields`, such as its agent.
 * `listener(handler)` makes an event handler that cannot fail and is followed by an update.
 */
export function startReporter(fields, describe) {
  const files = new ReportFiles(fields)
  let published = Promise.resolve()
  let pending = false
  let stopped = false

  function update() {
    if (pending || stopped) return
    pending = true
    published = published.then(settle).then(() => {
      pending = false
      return files.replaceAll(attempt(describe) ?? [])
    })
  }

  const poll = setInterval(update, POLL_MS)
  poll.unref()
  return {
    listener: (handler) => (...values) => {
      attempt(() => handler(...values))
      update()
    },
    stop() {
      stopped = true
      clearInterval(poll)
      return published.then(() => files.replaceAll([]))
    },
  }
}

class ReportFiles {
  #directory = path.join(stateHome(), "ccstatus", "reports")
  #process = describeProcess()
  #files = new Map() // by session id

  constructor(fields) {
    this.fields = fields
  }

  async replaceAll(reports) {
    for (const report of reports) await this.#write(report).catch(ignore)
    const current = new Set(reports.map((report) => report.id))
    for (const [id, file] of this.#files) {
      if (current.has(id)) continue
      this.#files.delete(id)
      await fs.unlink(`${file.stem}.json`).catch(ignore)
    }
  }

  async #write(report) {
    const file = this.#files.get(report.id) ?? { stem: path.join(this.#directory, randomUUID()) }
    this.#files.set(report.id, file)
    const content = encode({ version: 1, ...this.fields, ...(await this.#process), ...report })
    if (content === file.content) return

    const tempFile = `${file.stem}.${process.pid}.tmp`
    await fs.mkdir(this.#directory, { recursive: true, mode: 0o700 })
    await fs.writeFile(tempFile, content, { mode: 0o600 })
    await fs.rename(tempFile, `${file.stem}.json`)
    file.content = content
  }
}

/** JSON that fits in a report file, if need be with only the first waits and tasks. */
function encode(report) {
  const content = JSON.stringify(report, shorten)
  if (Buffer.byteLength(content) <= FILE_BYTES) return content
  const [longest] = ["ended_tasks", "tasks", "waits"].sort((a, b) => report[b].length - report[a].length)
  const kept = Math.floor(report[longest].length * 0.9)
  return encode({ ...report, [longest]: report[longest].slice(0, kept) })
}

function shorten(key, value) {
  if (typeof value !== "string") return value
  const masked = UNMASKED_FIELDS.includes(key) ? value : mask(value)
  return masked.slice(0, LONG_FIELDS.includes(key) ? LONG_LENGTH : LABEL_LENGTH).toWellFormed()
}

function stateHome() {
  const chosen = process.env.XDG_STATE_HOME ?? ""
  if (path.isAbsolute(chosen)) return chosen
  const inHome = process.platform === "darwin" ? "Library/Application Support" : ".local/state"
  return path.join(os.homedir(), inHome)
}

/** The pid, and on Linux what tells this process from a later one with it, or from one elsewhere. */
async function describeProcess() {
  const [stat, machineId, namespace] = await Promise.all([
    fs.readFile("/proc/self/stat", "utf8").catch(ignore),
    fs.readFile("/etc/machine-id", "utf8").catch(() => ""),
    fs.readlink("/proc/self/ns/pid").catch(ignore),
  ])
  return {
    pid: process.pid,
    process_start: stat?.slice(stat.lastIndexOf(")") + 2).split(" ")[19], // field 22
    machine: namespace && `linux:${machineId.trim()}:${namespace}`,
  }
}

function settle() {
  return new Promise((resolve) => setTimeout(resolve, SETTLE_MS))
}

function attempt(action) {
  try {
    return action()
  } catch {
    return undefined // the host's screen and log are not ours to write on
  }
}

function ignore() {}
