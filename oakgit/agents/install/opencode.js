// Written by `oak agents install`, which replaces this file unless you delete this line.
// It passes OpenCode's events to `oak hook opencode`, and does nothing where oak is not installed.
import { execFile } from "node:child_process"

export const Oakgit = async ({ directory }) => {
  const briefings = new Map() // by session, until a message can carry them
  const replies = new Map()
  const started = new Set()
  let last = Promise.resolve()

  // Gives the context that oak wants the model to see, or "". Events go one at a time, to keep their order.
  const send = (name, session, fields) => {
    const payload = { hook_event_name: name, session_id: session, cwd: directory, ...fields }
    const deliver = (resolve) => {
      const child = execFile("oak", ["hook", "opencode"], { cwd: directory, timeout: 15000 }, (_, stdout) => {
        try {
          resolve(JSON.parse(stdout).hookSpecificOutput.additionalContext)
        } catch {
          resolve("")
        }
      })
      child.stdin.on("error", () => {}).end(JSON.stringify(payload))
    }
    last = last.then(() => new Promise(deliver)).catch(() => "")
    return last
  }

  return {
    event: async ({ event: { type, properties } }) => {
      const { info, part, sessionID } = properties ?? {}
      if (type === "session.created") {
        const source = info.parentID ? "subagent" : "startup"
        started.add(info.id)
        briefings.set(info.id, send("SessionStart", info.id, { source, parent_id: info.parentID }))
      } else if (type === "session.compacted") {
        send("PreCompact", sessionID)
        briefings.set(sessionID, send("SessionStart", sessionID, { source: "compact" }))
      } else if (type === "session.idle") {
        const reply = replies.get(sessionID)
        replies.delete(sessionID)
        await send("Stop", sessionID, { last_assistant_message: reply })
      } else if (type === "session.deleted" && started.delete(info.id)) {
        await send("SessionEnd", info.id, { reason: "deleted" })
      } else if (type === "message.part.updated" && part.type === "tool" && part.state.status === "error") {
        const call = { tool_name: part.tool, tool_use_id: part.callID, tool_input: part.state.input }
        await send("PostToolUseFailure", part.sessionID, { ...call, error: part.state.error })
      }
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!started.has(sessionID)) {
        started.add(sessionID)
        briefings.set(sessionID, send("SessionStart", sessionID, { source: "resume" }))
      }
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const notes = send("UserPromptSubmit", sessionID, { prompt, prompt_id: message.id })
      const text = [await briefings.get(sessionID), await notes].filter(Boolean).join("\n\n")
      briefings.delete(sessionID)
      const id = `prt_oak_${message.id}`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      await send("PreToolUse", sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args })
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const tool_response = { output: result?.output ?? result?.content, exit_code: result?.metadata?.exit }
      const call = { tool_name: tool, tool_use_id: callID, tool_input: args, tool_response }
      const notes = await send("PostToolUse", sessionID, call)
      if (notes && typeof result?.output === "string") result.output += `\n\n${notes}`
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      replies.set(sessionID, text)
    },

    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.OAK_SESSION = sessionID
    },

    dispose: async () => {
      await Promise.all([...started].map((session) => send("SessionEnd", session, { reason: "exit" })))
    },
  }
}
