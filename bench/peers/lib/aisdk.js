import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { isStepCount, streamText, tool } from "ai";
import { z } from "zod";
import { MAX_STEPS, PROMPT, SYSTEM, searchOrder, writeNote } from "./backend.js";

export function settings({ mock, model }) {
  const define = (description, fields, call) => tool({ description, inputSchema: z.object(fields), execute: (args) => call(mock, args) });
  return {
    model: createOpenAICompatible({ name: "mock", baseURL: `${mock}/v1`, apiKey: "mock", includeUsage: true })(model),
    instructions: SYSTEM,
    stopWhen: isStepCount(MAX_STEPS),
    tools: {
      search_order: define("search_order", { id: z.string() }, searchOrder),
      write_note: define("write_note", { title: z.string(), text: z.string() }, writeNote),
    },
  };
}

export async function run(config) {
  let text = "";
  for await (const delta of streamText({ ...settings(config), prompt: PROMPT }).textStream) text += delta;
  return text;
}
