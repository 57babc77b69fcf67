// berth's plugin for OpenCode's terminal interface, which talks to driver.go.
// It tells the sidecar what the interface shows and does, and carries out its commands.
import { createEffect, createMemo, createRoot, createSignal, on } from "solid-js"

export default { id: "berth", tui }

async function tui(api, { hook }) {
  const tell = async (event, fields) => {
    const stdin = new Blob([JSON.stringify({ event, ...fields })])
    const reply = await new Response(Bun.spawn(hook, { stdin, stderr: "ignore" }).stdout).text()
    return reply ? JSON.parse(reply) : undefined
  }
  // An OpenCode that was started inside this one inherits the plugin, and is told nothing.
  const launch = await tell("hello")
  if (!launch) return
  const pane = new Pane(api, tell)
  pane.guardPrompts()
  pane.run(launch).catch((error) => {
    api.renderer.destroy()
    console.error(`berth: ${reason(error)}`)
    process.exit(1)
  })
}

class Pane {
  // session is the conversation that the sidecar knows of, and moved the one shown since.
  session = ""
  moved
  // calls counts the prompts that OpenCode is still answering, and admitting those not yet sent.
  calls = 0
  admitting = 0
  // turn is set from a prompt until its end has been reported.
  turn
  // delivery is berth's own prompt, on its way through the input box.
  delivery
  // tools has the last reported status of each tool call.
  tools = new Map()
  queue = Promise.resolve()

  constructor(api, tell) {
    Object.assign(this, { api, tell, sessions: api.client.session })
    ;[this.busy, this.setBusy] = createSignal([])
    ;[this.retry, this.setRetry] = createSignal()
    api.event.on("session.status", ({ properties: { sessionID, status } }) => {
      const others = this.busy().filter((id) => id !== sessionID)
      this.setRetry(status.type === "retry" ? status.message || "The request failed" : undefined)
      this.setBusy(status.type === "idle" ? others : [...others, sessionID].sort())
      // An abort that came before the turn was under way has done nothing.
      if (status.type === "busy" && this.turn?.stopped) this.sessions.abort({ sessionID })
    })
    api.event.on("session.error", ({ properties: { error } }) => {
      if (this.turn) this.turn.error ??= error
    })
    api.event.on("message.part.updated", ({ properties: { part } }) => {
      if (part.type === "tool" && part.state.status !== "pending") this.reportTool(part)
    })
  }

  async run({ forkOf, keep, move, awaitSession }) {
    if (forkOf) await this.fork(forkOf, keep, move)
    const awaiting = () => awaitSession && !this.shown() && !this.api.ui.dialog.open
    while (!this.api.state.ready || this.shown() === undefined || awaiting() || !this.mounted()) await Bun.sleep(25)
    // The model and the agent in use are taken from the last prompt, once that is drawn.
    const first = this.shown()
    const past = first && (await this.sessions.messages({ sessionID: first, limit: 1 }, strictly)).data.length > 0
    while (past && this.shown() === first && this.api.state.session.messages(first).length === 0) await Bun.sleep(25)
    this.agents = (await this.api.client.app.agents({}, strictly)).data.map((agent) => agent.name)
    await this.reportMode()
    setInterval(() => this.reportMode(), 250) // OpenCode tells a plugin of neither change.
    this.watch()
    for (let order; (order = await this.tell("next")); ) {
      const refusal = await this[order.verb](order).then(() => "", reason)
      await this.tell("done", { refusal })
      this.afterwards?.()
      this.afterwards = undefined
    }
  }

  async fork(sessionID, keep, move) {
    const { turns, end } = await this.read(sessionID)
    const { data } = await this.sessions.fork({ sessionID, messageID: turns[keep]?.info.id ?? end }, strictly)
    // A copy works in its original's folder, wherever OpenCode was started.
    if (move) {
      const { directory } = (await this.api.client.path.get({}, strictly)).data
      await this.api.client.experimental.controlPlane.moveSession({ sessionID: data.id, destination: { directory } }, strictly)
    }
    await this.inOrder(() => this.list(data.id))
    this.api.route.navigate("session", { sessionID: data.id })
  }

  // What the interface shows.

  // shown is the conversation on the screen: "" before a first prompt, and undefined if it shows neither.
  shown() {
    const { name, params } = this.api.route.current
    if (name === "home") return ""
    let session = name === "session" ? this.api.state.session.get(params.sessionID) : undefined
    while (session?.parentID) session = this.api.state.session.get(session.parentID)
    return session?.id
  }

  mounted() {
    const { api } = this
    const subagent = api.state.session.get(api.route.current.params?.sessionID)?.parentID
    return Boolean(api.renderer.currentFocusedEditor || api.ui.dialog.open || subagent || this.working())
  }

  working() {
    return this.calls > 0 || this.busy().length > 0
  }

  // questions returns the open requests, in the order in which the interface asks them.
  questions() {
    const { session, part, path } = this.api.state
    const about = ({ id, sessionID, tool }) => {
      const call = tool && part(tool.messageID).find((p) => p.callID === tool.callID)
      return { id, session: sessionID, tool: call?.tool, input: call?.state.input, early: call?.state.status === "pending" }
    }
    const permission = (p, _, all) => ({
      ...{ ...about(p), permission: p.permission, patterns: p.patterns, always: p.always, alone: all.length === 1 },
      ...{ command: ifText(p.metadata?.command), diff: ifText(p.metadata?.diff), file: ifText(p.metadata?.filepath) },
    })
    const form = (q) => ({ ...about(q), questions: q.questions, worktree: path.worktree })
    return [
      ...this.busy().flatMap((id) => session.permission(id).map(permission)),
      ...this.busy().flatMap((id) => session.question(id).map(form)),
      ...(this.api.state.provider.length === 0 && this.api.ui.dialog.open ? [{ id: "sign-in", signIn: true }] : []),
    ]
  }

  // read leaves out what the person has taken back with /undo, which starts at end.
  async read(sessionID) {
    const { revert, directory } = (await this.sessions.get({ sessionID }, strictly)).data
    const end = revert?.messageID
    const all = (await this.sessions.messages({ sessionID }, strictly)).data
    const taken = all.findIndex((m) => m.info.id === end)
    const messages = taken < 0 ? all : all.slice(0, taken)
    // A prompt that came while a reply was being written has joined that turn.
    let replied = 0
    const turns = messages.filter((m) => {
      if (m.info.role !== "user") replied = m.info.time.completed ?? 0
      return m.info.role === "user" && textOf(m) !== "" && m.info.time.created >= replied
    })
    return { turns, messages, end, directory, last: messages.at(-1) }
  }

  // Reports. Each is worked out when its time has come, so none is out of date.

  inOrder(job) {
    const done = this.queue.then(job)
    this.queue = done.catch(() => {})
    return done
  }

  watch() {
    createRoot(() => {
      const shown = createMemo(() => this.shown())
      const undone = createMemo(() => this.api.state.session.get(shown())?.revert?.messageID)
      const folder = createMemo(() => this.api.state.session.get(shown())?.directory)
      const status = createMemo(() => JSON.stringify([this.busy().length > 0, this.questions()[0], this.retry()]))
      createEffect(
        on([shown, undone, folder], () => {
          this.moved = shown() ?? this.moved
          this.report()
        }),
      )
      createEffect(on(status, () => this.report()))
    })
  }

  report() {
    this.inOrder(async () => {
      let end
      if (!this.working() && this.turn) {
        end = outcome(await this.list(this.session), this.turn)
        this.turn = undefined
      }
      // The pane stays with the conversation that is being worked on.
      if (!this.working() && this.moved !== undefined) {
        const moved = this.moved
        this.moved = undefined
        await this.list(moved)
      }
      await this.tell("state", { working: this.working(), question: this.questions()[0], retry: this.retry(), end })
    })
  }

  // reportMode tells which agent is selected, and whether OpenCode approves by itself. The input
  // box has the first as a label, and the second as another that follows it.
  async reportMode() {
    const box = this.api.renderer.currentFocusedEditor
    if (box?.traits?.role !== "prompt") return
    const labelsIn = (node) => (node === box ? [] : node.plainText ? [node.plainText] : (node.getChildren?.() ?? []).flatMap(labelsIn))
    const [label, next] = labelsIn(box.parent)
    const agent = this.agents.find((name) => name.toLowerCase() === label?.toLowerCase())
    const mode = { agent, auto: next === "auto" }
    if (!agent || JSON.stringify(mode) === this.mode) return
    this.mode = JSON.stringify(mode)
    await this.inOrder(() => this.tell("mode", mode))
  }

  // reportTool tells of a call as it begins and as it ends, and not of each line that it prints.
  reportTool({ id, tool, sessionID, state: { status, input, time, metadata } }) {
    if (this.tools.get(id) === status || this.tools.get(id) === "over") return
    this.tools.set(id, status === "running" ? status : "over")
    const call = {
      ...{ id, tool, start: time.start, end: time.end, failed: status === "error", created: metadata?.exists === false },
      ...{ command: ifText(input.command), ...filesIn(input) },
      plugins: this.api.state.config.plugin?.length > 0,
    }
    this.inOrder(() => this.tell("tool", { call, callDir: this.api.state.session.get(sessionID)?.directory }))
  }

  // list reports a conversation with its turns, and returns its last message.
  async list(session) {
    const home = { turns: [], directory: this.api.state.path.directory }
    const { turns, messages, last, directory } = session ? await this.read(session).catch(() => ({})) : home
    const listed = turns?.map((m) => ({ prompt: gist(textOf(m)), at: m.info.time.created }))
    // The calls of the conversation that runs have been reported one by one.
    const earlier = session === this.session ? undefined : messages?.flatMap(fileCalls).slice(-500)
    const answer = await this.tell("conversation", { session, dir: directory, turns: listed, earlier })
    if (answer?.refusal) this.turnBack(answer.refusal)
    else this.session = session
    return last
  }

  // turnBack leaves a conversation that another pane runs, for the one shown before.
  turnBack(message) {
    this.api.ui.toast({ variant: "error", title: "berth", message, duration: 15000 })
    if (this.session) this.api.route.navigate("session", { sessionID: this.session })
    else this.api.route.navigate("home")
  }

  // Prompts.

  // guardPrompts has the sidecar open each turn before OpenCode's server hears of it. The hook
  // for that belongs to plugins of the server, for which OpenCode waits on an npm install.
  guardPrompts() {
    for (const method of ["prompt", "command"]) {
      const send = this.sessions[method].bind(this.sessions)
      this.sessions[method] = async (request, options) => {
        const { delivery } = this
        this.delivery = undefined
        if (delivery && method === "prompt") request = { ...request, parts: [{ type: "text", text: delivery.text }] }
        const admitted = this.admit(request)
        if (delivery) delivery.admitted = admitted
        try {
          const { warning, notice } = (await admitted) ?? {}
          if (warning) this.api.ui.toast({ variant: "warning", title: "berth", message: warning, duration: 15000 })
          // The interface does not show a synthetic part. A command takes only files as parts.
          if (notice && method === "prompt") {
            request = { ...request, parts: [...request.parts, { type: "text", text: notice, synthetic: true }] }
          }
        } catch (error) {
          this.api.ui.toast({ variant: "error", title: "berth", message: reason(error), duration: 15000 })
          return { error }
        }
        const { turn } = this
        try {
          return turn.stopped ? {} : await send(request, options)
        } catch (error) {
          turn.error ??= error
          throw error
        } finally {
          this.calls--
          this.report()
        }
      }
    }
  }

  admit(request) {
    const prompt = request.command ? `/${request.command} ${request.arguments}` : textOf(request)
    this.admitting++
    return this.inOrder(async () => {
      if (request.sessionID !== this.session) await this.list(request.sessionID)
      if (request.sessionID !== this.session) throw new Error("this conversation is running in another pane")
      const turn = (this.turn ??= { began: Date.now() })
      turn.stopped = false
      const answer = await this.tell("begin", { prompt: gist(prompt), agent: request.agent })
      if (answer?.refusal) {
        if (!turn.admitted) this.turn = undefined
        throw new Error(answer.refusal)
      }
      turn.admitted = true
      this.calls++
      return answer
    }).finally(() => this.admitting--)
  }

  // The commands of the sidecar.

  // submit goes through the input box, which knows the model and the agent that the person
  // has chosen. The box only holds a stand-in, so no text is a command or is changed.
  async submit({ text, isCommand }) {
    if (this.working() || this.admitting > 0) throw new Error("the person has just given the agent a prompt; try again")
    const box = await this.checkBox()
    if (box.traits.status === "SHELL") throw new Error("the agent's input box is in shell mode; attach, and press Esc")
    const draft = box.plainText !== ""
    if (draft) await this.command("prompt.stash")
    const delivery = (this.delivery = { text })
    try {
      box.setText(!isCommand && /^\/|^\s*(exit|quit|:q)\s*$/.test(text) ? JSON.stringify(text) : text)
      await Bun.sleep(0) // The box closes its suggestions.
      await this.command("prompt.submit")
    } finally {
      this.delivery = undefined
      if (!delivery.admitted) box.setText("")
      if (draft) await this.command("prompt.stash.pop")
    }
    if (!delivery.admitted) throw new Error('the agent did not take the prompt, and may have no model; "berth capture PANE" shows its screen')
    await delivery.admitted
  }

  // runSlash runs a command of the server's, which makes a prompt, or else one of the interface's.
  async runSlash({ name, text = "" }) {
    await this.checkBox()
    const { data } = await this.api.client.command.list({}, strictly)
    if (data.some((command) => command.name === name)) return this.submit({ text: `/${name} ${text}`, isCommand: true })
    const entries = this.api.keymap.getCommandEntries({ visibility: "reachable", namespace: "palette" })
    const entry = entries.find(({ command }) => [command.slashName, ...(command.slashAliases ?? [])].includes(name))
    if (!entry) throw new Error(`the agent has no command /${name}`)
    if (text) throw new Error(`the command /${name} takes no arguments`)
    // The sidecar must hear first, since the command may end OpenCode.
    this.afterwards = () => this.api.keymap.dispatchCommand(entry.command.name)
  }

  async checkBox() {
    const box = this.api.renderer.currentFocusedEditor
    if (this.api.ui.dialog.open || box?.traits?.role !== "prompt") throw new Error("the agent shows a dialog or a subagent, not its input box; attach, and close that")
    return box
  }

  // box returns the input box, once it has the focus and holds is true of it.
  async box(holds = () => true) {
    for (const deadline = Date.now() + 5000; Date.now() < deadline; await Bun.sleep(25)) {
      const box = this.api.renderer.currentFocusedEditor
      if (box?.traits?.role === "prompt" && holds(box)) return box
    }
  }

  // readDraft comes just before OpenCode is ended, so it may close what covers the box.
  async readDraft() {
    if (this.api.ui.dialog.open) this.api.ui.dialog.clear()
    const box = await this.box()
    await this.reportMode()
    await this.tell("draft", { box: { text: box?.plainText ?? "", shell: box?.traits.status === "SHELL" } })
  }

  async writeDraft({ text, shell }) {
    const box = await this.box((box) => !shell || box.traits.status === "SHELL")
    if (!box) throw new Error("the agent does not show its input box")
    box.insertText(text)
  }

  // command runs one of the interface's own, and unlike a key's dispatch waits for its end.
  async command(name) {
    const entry = this.api.keymap.getCommandEntries({ visibility: "registered" }).find((e) => e.command.name === name)
    if (!entry) throw new Error(`this version of OpenCode has no command ${name}; "berth doctor" names the tested one`)
    await entry.command.run()
  }

  // answer takes a reply to a permission, or the answers to a form. With neither, it refuses.
  async answer({ question, reply = "reject", text, answers }) {
    const asked = this.questions().find((q) => q.id === question)
    // A reason would be lost with the requests that have come since, which OpenCode refuses along with this one.
    if (!asked || (text && !asked.alone)) throw new Error("the question changed before it could be answered")
    if (asked.signIn) return this.api.ui.dialog.clear()
    const request = { requestID: asked.id, directory: this.api.state.session.get(asked.session)?.directory }
    if (asked.permission) await this.api.client.permission.reply({ ...request, reply, message: text }, strictly)
    else if (answers) await this.api.client.question.reply({ ...request, answers }, strictly)
    else await this.api.client.question.reject(request, strictly)
  }

  // interrupt denies the open questions first: after an abort their dialogs would stay.
  async interrupt() {
    if (this.turn) this.turn.stopped = true
    for (const { id } of this.questions()) await this.answer({ question: id }).catch(() => {})
    await Promise.all(this.busy().map((sessionID) => this.sessions.abort({ sessionID }, strictly)))
  }
}

const strictly = { throwOnError: true }

const reason = (error) => error?.data?.message ?? error?.message ?? error?.name ?? String(error)

// gist has room for the 200 characters that the sidecar keeps.
const gist = (text) => text.slice(0, 400)

const textOf = ({ parts }) =>
  parts
    .filter((part) => part.type === "text" && !part.synthetic)
    .map((part) => part.text)
    .join("\n")

const ifText = (value) => (typeof value === "string" ? value : undefined)

// filesIn returns the file that a call's input names, or the headers of its patch.
const filesIn = (input) => ({
  file: ifText(input.filePath),
  patch: ifText(input.patchText)?.match(/^[ \t]*\*\*\* .*/gm)?.join("\n"),
})

const fileCalls = ({ parts }) =>
  parts
    .filter((part) => part.type === "tool" && part.state.status === "completed")
    .map(({ tool, state }) => ({ tool, ...filesIn(state.input) }))
    .filter((call) => call.file || call.patch)

// outcome tells how a turn ended, from its last message.
function outcome(last, { began, stopped, error }) {
  const reply = last?.info.role === "assistant" && last.info.time.created >= began ? last.info : undefined
  if (reply?.finish && reply.finish !== "tool-calls" && !reply.error) return { outcome: "done", answer: textOf(last) }
  const fault = reply?.error ?? error
  if (!fault || stopped || fault.name === "MessageAbortedError") return { outcome: "interrupted" }
  return { outcome: "failed", answer: reason(fault), code: `${fault.name} ${fault.data?.statusCode ?? ""}` }
}
