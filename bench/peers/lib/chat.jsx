// AI SDK in the browser as documented: ToolLoopAgent + DirectChatTransport + useChat, Streamdown
// for text, one React Flow node per step. The documented performance options are on.
import { useChat } from "@ai-sdk/react";
import { code } from "@streamdown/code";
import { Background, ReactFlow, ReactFlowProvider, useReactFlow } from "@xyflow/react";
import { DirectChatTransport, ToolLoopAgent, getToolName, isToolUIPart } from "ai";
import { memo, useEffect, useMemo, useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import { Streamdown } from "streamdown/core";
import { settings } from "./aisdk.js";
import { pageConfig } from "./backend.js";
import "./chat.css";

const plugins = { code };
const ROW = 80;

/** Collapsed, with no content in the DOM until opened, like the Tool of AI Elements. */
function ToolCall({ name, state, input, output }) {
  const [open, setOpen] = useState(false);
  return (
    <details className="my-2 rounded border border-border p-2 text-sm" onToggle={(e) => setOpen(e.target.open)}>
      <summary>
        {name}: {state}
      </summary>
      {open && <pre className="whitespace-pre-wrap">{JSON.stringify({ input, output }, null, 2)}</pre>}
    </details>
  );
}

function stepLabels(messages) {
  const labels = [];
  for (const part of messages.flatMap((message) => message.parts)) {
    if (part.type === "step-start") labels.push(`${labels.length + 1}. model`);
    else if (isToolUIPart(part)) labels[labels.length - 1] = `${labels.length}. ${getToolName(part)}: ${part.state}`;
  }
  return labels;
}

/** Nodes and edges keep their identity while unchanged, as React Flow's performance guide asks. */
function Flow({ steps }) {
  const { setCenter } = useReactFlow();
  const last = useRef({ nodes: [], edges: [] });
  const { nodes, edges } = useMemo(() => {
    const old = last.current;
    const nodes = steps
      .split("\n")
      .filter(Boolean)
      .map((label, i) =>
        old.nodes[i]?.data.label === label
          ? old.nodes[i]
          : { id: `${i}`, position: { x: 0, y: i * ROW }, width: 260, height: 40, data: { label } },
      );
    const edges = nodes.slice(1).map((_, i) => old.edges[i] ?? { id: `e${i}`, source: `${i}`, target: `${i + 1}` });
    return (last.current = { nodes, edges });
  }, [steps]);
  useEffect(() => void setCenter(130, (nodes.length - 3) * ROW, { zoom: 1 }), [nodes.length, setCenter]);
  return (
    <ReactFlow nodes={nodes} edges={edges} onlyRenderVisibleElements>
      <Background />
    </ReactFlow>
  );
}

export function mount() {
  const transport = new DirectChatTransport({ agent: new ToolLoopAgent(settings(pageConfig())) });
  const Tool = memo(ToolCall);
  const Canvas = memo(Flow);

  function App() {
    const { messages, sendMessage, error } = useChat({ transport, throttle: 50 });
    useEffect(() => {
      if (error) reportError(error);
    }, [error]);
    const submit = (event) => {
      event.preventDefault();
      sendMessage({ text: event.target.prompt.value });
      event.target.reset();
    };
    return (
      <div className="flex h-screen">
        <div className="flex w-3/5 flex-col border-r border-border">
          {/* column-reverse keeps the view at the bottom without script */}
          <div className="flex flex-1 flex-col-reverse overflow-y-auto p-4">
            <div>
              {messages.map((message) => (
                <div key={message.id}>
                  {message.parts.map((part, i) =>
                    part.type === "text" ? (
                      <Streamdown key={i} plugins={plugins} isAnimating={part.state === "streaming"}>
                        {part.text}
                      </Streamdown>
                    ) : isToolUIPart(part) ? (
                      <Tool key={i} name={getToolName(part)} state={part.state} input={part.input} output={part.output} />
                    ) : null,
                  )}
                </div>
              ))}
            </div>
          </div>
          <form onSubmit={submit} className="p-4">
            <input name="prompt" placeholder="Message" className="w-full rounded border border-border p-2" />
          </form>
        </div>
        <div className="flex-1">
          <ReactFlowProvider>
            <Canvas steps={stepLabels(messages).join("\n")} />
          </ReactFlowProvider>
        </div>
      </div>
    );
  }
  createRoot(document.getElementById("root")).render(<App />);
}
