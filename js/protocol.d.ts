// Generated from the Rust types by `node js/types.mjs`. Don't edit it.

/**
 * @minItems 2
 * @maxItems 2
 */
export type Protocol = [Event, Report];
/**
 * A snapshot is `Opened` and then the entries of the branch; what follows are changes.
 *
 * | | Start | Progress | End |
 * |---|---|---|---|
 * | run | `RunStart` entry | `State` | `RunEnd` entry |
 * | turn | `TurnStart` | its entries | `Reflect` entry |
 * | user's message | `Queued` entry | | `User` entry |
 * | model's message | `TurnStart` | `Delta` | `Plan` entry |
 * | tool call | `CallStart` entry | `Progress` | `CallEnd` entry |
 */
export type Event =
  | {
      opened: Opened;
    }
  | {
      entry: Entry;
    }
  | {
      turn_start: number;
    }
  | {
      delta: Delta;
    }
  | {
      /**
       * @minItems 2
       * @maxItems 2
       */
      progress: [number, string];
    }
  | {
      child: Event;
    }
  | {
      state: State;
    }
  | {
      branches: Tree;
    }
  | {
      problem: string;
    }
  | {
      unstored: string;
    };
/**
 * What an entry records. A `call` is an index into the calls of the latest [`Plan`].
 */
export type Body =
  | {
      agent: AgentInfo;
    }
  | {
      run_start: {};
    }
  | {
      queued: Input;
    }
  | {
      user: Input;
    }
  | {
      plan: Plan;
    }
  | {
      arguments: {
        /**
         * Which call.
         */
        call: number;
        /**
         * JSON text that replaces the model's.
         */
        text: string;
      };
    }
  | {
      approval: {
        /**
         * Which call.
         */
        call: number;
        /**
         * It came in with a file or link, so it isn't this user's consent.
         */
        imported?: boolean;
      };
    }
  | {
      call_start: CallStart;
    }
  | {
      call_end: CallEnd;
    }
  | {
      reflect: Reflect;
    }
  | {
      hook: HookEffect;
    }
  | {
      recall: Recall;
    }
  | {
      files: FileChange[];
    }
  | {
      context: ContextChange;
    }
  | {
      /**
       * @minItems 2
       * @maxItems 2
       */
      child: [number, Body];
    }
  | {
      note: string;
    }
  | {
      run_end: RunEnd;
    }
  | {
      unknown: {};
    };
/**
 * When a message enters. With no run under way, each starts one.
 */
export type Via = "prompt" | "steer" | "follow_up";
/**
 * Why a reply ended.
 */
export type Stop = "stop" | "tool_calls" | "length" | "refusal" | "error";
/**
 * The causes of a [`Failure`].
 */
export type ErrorKind =
  | "auth"
  | "rate_limit"
  | "quota"
  | "overloaded"
  | "context_overflow"
  | "not_found"
  | "bad_request"
  | "network"
  | "timeout"
  | "unreadable"
  | "blocked"
  | "stopped";
/**
 * The ways in which a call doesn't succeed.
 */
export type Fault =
  "unknown_tool" | "invalid" | "failed" | "timeout" | "denied" | "blocked" | "skipped" | "interrupted";
/**
 * The outcomes of a run.
 */
export type Status = "done" | "limit" | "stopped" | "error";
/**
 * A piece of a reply that is still arriving.
 */
export type Delta =
  | {
      text: string;
    }
  | {
      thinking: string;
    }
  | {
      /**
       * @minItems 2
       * @maxItems 2
       */
      call: [number, string];
    }
  | {
      /**
       * @minItems 2
       * @maxItems 2
       */
      arguments: [number, string];
    };
/**
 * What the loop is doing.
 */
export type State =
  | "idle"
  | "running"
  | {
      paused: Pause;
    };
/**
 * Why a run waits. A `call` is one of the latest turn, which may be a sub-agent's.
 */
export type Pause =
  | {
      approval: {
        /**
         * Which call.
         */
        call: number;
        /**
         * The tool that would run.
         */
        tool: string;
        /**
         * What it would run with.
         */
        arguments: string;
        /**
         * Another branch has already made a write with this tool.
         */
        repeat: boolean;
        /**
         * What the decision must name. The host fills it in.
         *
         * @minItems 2
         * @maxItems 2
         */
        ticket: [number, number];
      };
    }
  | {
      answer: {
        /**
         * Which call.
         */
        call: number;
        /**
         * Its tool.
         */
        tool: string;
        /**
         * What it was called with.
         */
        arguments: string;
      };
    }
  | "plan"
  | {
      act: number;
    }
  | "observe"
  | "error"
  | "left";

/**
 * The conversation that is open.
 */
export interface Opened {
  /**
   * Its key in the store.
   */
  id: string;
  /**
   * Why it can only be read, if so.
   */
  read_only: string | null;
  /**
   * For one from outside that isn't trusted yet, the URLs that its agents would contact.
   */
  contacts: string[] | null;
}
/**
 * One node of the tree.
 */
export interface Entry {
  /**
   * Unique in its conversation.
   */
  id: number;
  /**
   * `None` for the root.
   */
  parent: number | null;
  /**
   * Milliseconds since 1970.
   */
  at: number;
  body: Body;
}
/**
 * The resolved agent, and what a front end shows of it.
 */
export interface AgentInfo {
  /**
   * Its name.
   */
  name: string;
  /**
   * The model's label, such as `ollama/qwen3`.
   */
  model: string;
  /**
   * Whether the model is the scripted one.
   */
  scripted: boolean;
  /**
   * The agent file as JSON, with `${NAME}` unfilled.
   */
  file: {
    [k: string]: unknown;
  };
  /**
   * A hash of the text that it was loaded from, which tells a changed file from an edit made in the conversation.
   */
  source?: number | null;
  /**
   * It was changed since it was loaded.
   */
  edited?: boolean;
}
/**
 * A message from the user.
 */
export interface Input {
  /**
   * What they wrote.
   */
  text: string;
  /**
   * What they pasted.
   */
  images?: Image[];
  via: Via;
  /**
   * It replaces the message of another branch.
   */
  edited?: boolean;
}
/**
 * A picture from the user or a tool.
 */
export interface Image {
  /**
   * Such as `image/png`.
   */
  mime: string;
  /**
   * The bytes in base64.
   */
  data: string;
}
/**
 * One model call, and how its reply was read.
 */
export interface Plan {
  reply: Reply;
  /**
   * The model's label.
   */
  model: string;
  /**
   * How long the call took.
   */
  ms: number;
  /**
   * How long the first piece took.
   */
  first_token_ms?: number | null;
  /**
   * US dollars; `None` if the usage or the price is unknown.
   */
  cost?: number | null;
  /**
   * Under a text protocol, the text as the model wrote it, without `cut`.
   */
  written?: string | null;
  /**
   * An Observation that the model wrote itself, and all after it.
   */
  cut?: string | null;
  /**
   * Why the reply can't be used. The model is told this and asked again.
   */
  problem?: string | null;
  /**
   * For a failed call, the wait before it is tried again.
   */
  retry_in_ms?: number | null;
  /**
   * The user wrote this in the model's place.
   */
  by_user?: boolean;
}
/**
 * One reply of a model.
 */
export interface Reply {
  /**
   * What it said.
   */
  text?: string;
  /**
   * Its readable reasoning.
   */
  thinking?: string;
  /**
   * The tools it asked for, in order.
   */
  calls?: Call[];
  stop: Stop;
  /**
   * `None` if the service sent no counts.
   */
  usage?: Usage | null;
  /**
   * Set when `stop` is [`Stop::Error`].
   */
  error?: Failure | null;
  /**
   * What only the model that wrote this reply may be sent again.
   */
  native?: Native | null;
}
/**
 * A request for a tool, as the model wrote it.
 */
export interface Call {
  /**
   * The service's id, which may be blank or repeated.
   */
  id: string;
  /**
   * The tool's name, which may be wrong.
   */
  name: string;
  /**
   * JSON text, which may be empty or malformed.
   */
  arguments: string;
}
/**
 * Token counts of one model call.
 */
export interface Usage {
  /**
   * All input, cached or not.
   */
  input: number;
  /**
   * All output, reasoning included.
   */
  output: number;
  /**
   * The part of `input` that was read from the prompt cache.
   */
  cached?: number;
  /**
   * The part of `input` that was written to the prompt cache.
   */
  cache_written?: number;
}
/**
 * Why a model call or a run failed.
 */
export interface Failure {
  kind: ErrorKind;
  /**
   * What happened, and what to do next.
   */
  message: string;
  /**
   * How long the service asked us to wait.
   */
  retry_after_ms?: number | null;
}
/**
 * Signatures and reasoning items, in the form that their adapter chose.
 */
export interface Native {
  /**
   * The model that they are valid for.
   */
  model: string;
  /**
   * Opaque to all but that adapter.
   */
  parts: {
    [k: string]: unknown;
  };
}
/**
 * The start of a call that passed its checks.
 */
export interface CallStart {
  /**
   * Which call.
   */
  call: number;
  /**
   * The tool that its name resolved to.
   */
  tool: string;
  /**
   * Whether it is safe to make again.
   */
  read_only: boolean;
  /**
   * The arguments, if a hook changed them.
   */
  arguments?: string | null;
}
/**
 * The result of a call.
 */
export interface CallEnd {
  /**
   * Which call.
   */
  call: number;
  result: Observation;
  /**
   * How long the tool ran.
   */
  ms: number;
}
/**
 * What the model is told about a call.
 */
export interface Observation {
  /**
   * The result, or what went wrong and how to recover.
   */
  text: string;
  /**
   * The whole result, if `text` was cut to a budget.
   */
  whole?: string | null;
  /**
   * What the tool printed for people. The model doesn't see it.
   */
  console?: string;
  /**
   * Pictures that the tool returned.
   */
  images?: Image[];
  /**
   * Set if the call didn't succeed.
   */
  fault?: Fault | null;
  /**
   * Where it came from, for people: an HTTP status, or `mock`.
   */
  label?: string;
  /**
   * This result is the run's answer.
   */
  final?: boolean;
  /**
   * The user wrote this in the tool's place.
   */
  by_user?: boolean;
  /**
   * The size of the whole text, set only in an event that carries just its start.
   */
  bytes?: number | null;
}
/**
 * What a turn carries forward.
 */
export interface Reflect {
  /**
   * The size of the context: the service's last count, plus an estimate for what came after.
   */
  tokens: number;
  /**
   * The model's window, if known.
   */
  window?: number | null;
}
/**
 * What a hook did.
 */
export interface HookEffect {
  /**
   * The hook's name.
   */
  hook: string;
  /**
   * Where, such as `before_tool`.
   */
  point: string;
  /**
   * It blocked the step, rather than changed it.
   */
  blocked: boolean;
  /**
   * Its own words.
   */
  detail: string;
}
/**
 * Text that the program adds to the model's context.
 */
export interface Recall {
  /**
   * Where it came from, for people.
   */
  source: string;
  /**
   * What the model reads.
   */
  text: string;
}
/**
 * What became of one file.
 */
export interface FileChange {
  /**
   * From the workspace's root.
   */
  path: string;
  /**
   * Its new content, or `None` if it was removed.
   */
  text: string | null;
  /**
   * If set, `text` takes the place of just these bytes.
   */
  replaces?: RangeOfUint | null;
  /**
   * Which call made the change; `None` if the user did.
   */
  call?: number | null;
}
export interface RangeOfUint {
  start: number;
  end: number;
}
/**
 * A change to the messages that the model is sent. An index is into those messages as they stood before it: `cuts` are
 * made, the first `older` messages go except those `kept`, and `summary` is put first.
 */
export interface ContextChange {
  /**
   * How many messages, from the first, are left out.
   */
  older?: number;
  /**
   * Those among them that stay: the user's current request, and a summary that isn't replaced.
   */
  kept?: number[];
  /**
   * What stands for the messages that are left out; empty if they are only dropped.
   */
  summary?: string;
  /**
   * Results that were cleared or shortened.
   */
  cuts?: ResultCut[];
  /**
   * Why a summary couldn't be made. Then nothing changes.
   */
  failure?: string | null;
  /**
   * The size of the context before, in tokens.
   */
  before: number;
  /**
   * Its size after.
   */
  after: number;
  /**
   * The window that it was fitted to.
   */
  window?: number | null;
  /**
   * How many tokens the service counts for 100 estimated ones; 0 if that is unknown.
   */
  scale?: number;
  /**
   * The service had refused the request as too long, so `window` holds from here on.
   */
  overflow?: boolean;
  /**
   * The summariser's label; empty if no model was asked, as when the user wrote the summary.
   */
  model?: string;
  /**
   * Summed over the summariser's calls.
   */
  usage?: Usage | null;
  /**
   * Their price in US dollars, if known.
   */
  cost?: number | null;
  /**
   * The user asked for it, or wrote it.
   */
  by_user?: boolean;
}
/**
 * What the model reads in place of a result and its pictures.
 */
export interface ResultCut {
  /**
   * Which message.
   */
  message: number;
  /**
   * Which of its calls.
   */
  call: number;
  /**
   * A part of the result, or only how to read it again.
   */
  text: string;
}
/**
 * How a run ended.
 */
export interface RunEnd {
  status: Status;
  /**
   * Why, unless it is `done`.
   */
  reason?: string;
  /**
   * The answer, where it isn't the text of the last Plan: a `final` tool's result, or a hook's change.
   */
  answer?: string | null;
  /**
   * Set when the status is `error`.
   */
  error?: Failure | null;
}
/**
 * The shape of a conversation with forks.
 */
export interface Tree {
  /**
   * Every branch, each after the one that it forked from.
   */
  branches: BranchInfo[];
  /**
   * The entries of the current branch that have alternatives, each with their number, itself included.
   */
  forks: [number, number][];
}
/**
 * One path through the tree.
 */
export interface BranchInfo {
  /**
   * From 1, in the order made.
   */
  number: number;
  /**
   * Its last entry.
   */
  leaf: number;
  /**
   * How many forks lead to it.
   */
  depth: number;
  /**
   * What sets it apart.
   */
  label: string;
  /**
   * It is the one shown.
   */
  current: boolean;
}
/**
 * One run, turn by turn.
 */
export interface Report {
  status: Status;
  /**
   * Empty unless the run is done, or its last reply was cut off by the output cap.
   */
  answer: string;
  /**
   * Why it ended, unless it is done.
   */
  reason: string | null;
  error: RunError | null;
  model: string;
  /**
   * Whether the model is the scripted one.
   */
  scripted: boolean;
  /**
   * US dollars, if the usage and the price are known.
   */
  cost: number | null;
  turns: Turn[];
  /**
   * The answer as JSON, if the agent has an `output` schema.
   */
  output?: {
    [k: string]: unknown;
  };
}
export interface RunError {
  kind: ErrorKind;
  message: string;
}
/**
 * A model call and its tools.
 */
export interface Turn {
  text: string;
  thinking: string;
  stop: Stop;
  usage: Tokens | null;
  cached_tokens: number | null;
  cost: number | null;
  tool_calls: ToolCall[];
}
export interface Tokens {
  input: number;
  output: number;
}
export interface ToolCall {
  id: string;
  name: string;
  arguments: {
    [k: string]: unknown;
  };
  result: string;
  is_error: boolean;
}
