// mam's plugin for OpenCode. It hands events to mam's hook commands, in the shape of Claude Code's hooks.
import { spawn } from "node:child_process"

export const Mam = async ({ client, directory }) => {
  // An OpenCode that one of the model's commands starts inherits this plugin, and is not the pane's agent.
  process.env.MAM_OPENCODE_PID ??= String(process.pid)
  if (process.env.MAM_OPENCODE_PID !== String(process.pid) || !process.env.MAM_OPENCODE_HOOK) return {}
  const { Tell, Ask } = JSON.parse(process.env.MAM_OPENCODE_HOOK)
  const subagents = new Set()
  const retrying = new Set()
  const asks = new Map()

  // Resolves to what the hook has printed. No failure of mam's may reach OpenCode.
  const run = ([program, ...args], session, fields, signal) =>
    new Promise((resolve) => {
      let printed = ""
      const hook = spawn(program, args, { env: process.env, stdio: ["pipe", "pipe", "ignore"], signal })
      hook.on("error", () => resolve("")).on("close", () => resolve(printed))
      hook.stdout.setEncoding("utf8").on("data", (text) => (printed += text))
      const who = { session_id: session, agent_id: subagents.has(session) ? session : "" }
      hook.stdin.on("error", () => {}).end(JSON.stringify({ ...who, ...fields }))
    }).catch(() => "")

  // Signals keep their order, and OpenCode waits for none.
  let told = Promise.resolve()
  const tell = (session, hook_event_name, fields) => {
    told = told.then(() => run(Tell, session, { hook_event_name, ...fields }))
  }

  const ask = async ({ id, sessionID }, tool_name, tool_input, url, bodyOf) => {
    if (!Ask) return
    const withdrawal = new AbortController()
    asks.set(id, { sessionID, withdrawal })
    await told
    const request = { hook_event_name: "PermissionRequest", tool_name, tool_input }
    const reply = await run(Ask, sessionID, request, withdrawal.signal)
    asks.delete(id)
    try {
      // The client that a plugin gets has no method for these routes. With no reply, the dialog stays.
      const body = bodyOf(JSON.parse(reply).hookSpecificOutput.decision)
      await client._client.post({ url, query: { directory }, body, headers: { "Content-Type": "application/json" } })
    } catch {}
  }

  const noteParent = ({ info }) => info?.parentID && subagents.add(info.id)
  const withdraw = ({ requestID }) => asks.get(requestID)?.withdrawal.abort()
  const handlers = {
    "session.created": noteParent,
    "session.updated": noteParent,
    "session.status": ({ sessionID, status }) => {
      if (status.type === "retry") {
        retrying.add(sessionID)
        tell(sessionID, "Retry", { last_assistant_message: status.message, next: status.next })
      } else if (retrying.delete(sessionID)) {
        tell(sessionID, "Retry", {})
      }
    },
    "session.idle": ({ sessionID }) => {
      for (const open of asks.values()) if (open.sessionID === sessionID) open.withdrawal.abort()
      tell(sessionID, "Stop")
    },
    "permission.asked": (p) => {
      const command = (p.permission === "bash" && p.metadata?.command) || p.patterns.join(" ")
      ask(p, p.permission, { command }, `/permission/${p.id}/reply`, ({ behavior, message }) =>
        behavior === "allow" ? { reply: "once" } : { reply: "reject", message },
      )
    },
    "question.asked": (q) => {
      ask(q, "AskUserQuestion", { questions: q.questions }, `/question/${q.id}/reply`, ({ updatedInput }) => ({
        answers: [Object.values(updatedInput.answers)],
      }))
    },
    "permission.replied": withdraw,
    "question.replied": withdraw,
    "question.rejected": withdraw,
  }

  tell("", "SessionStart")
  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts?.find((part) => part.type === "text" && !part.synthetic)
      tell(sessionID, "UserPromptSubmit", { prompt: typed?.text?.slice(0, 200) })
    },
    event: async ({ event }) => {
      try {
        handlers[event.type]?.(event.properties)
      } catch {}
    },
  }
}
