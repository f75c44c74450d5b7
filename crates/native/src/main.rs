//! The `loopscope` command: the playground's server, and the same host on the command line.

mod access;
mod agent_file;
mod cbor;
mod chat;
mod cli;
mod export;
mod folder;
mod lessons;
mod logs;
mod machine;
mod net;
mod remote;
mod script;
mod server;
mod shelf;
mod store;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// A debugger for AI agents. With no command, it serves the playground with the built-in examples.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: server::Options,
    #[command(flatten)]
    logs: logs::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the playground and its proxy
    Serve {
        /// A folder of agent files [default: the built-in examples]
        dir: Option<PathBuf>,
        #[command(flatten)]
        options: server::Options,
    },
    /// Run an agent once. Exits with 0 if the run is done, and 1 if not
    Run(cli::Run),
    /// Chat with an agent in the terminal, here or on a server
    Chat(chat::Options),
    /// Write the playground, agents and lessons as a static site
    Export(export::Export),
    /// Validate an agent file and list its tools, or play a lesson's solutions
    Check(cli::Check),
    /// Run an agent over a dataset. Exits with 1 unless every case passes
    Eval(cli::Eval),
    /// Run a saved conversation again from its recording. Exits with 1 at the first step that differs
    Replay(cli::Replay),
    /// Write a starter agent and a dataset. No file is overwritten
    Init(cli::starter::Init),
    /// Print the JSON Schema of agent files
    Schema,
    /// Print the script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    /// Print or send saved conversations as OpenTelemetry traces
    Trace(cli::Trace),
}

/// Whether the command's own verdict was good, or what is wrong with the call or its files.
type Outcome = Result<bool, String>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Arguments { command, serve, logs } = Arguments::parse();
    logs.start();
    let command = command.unwrap_or(Command::Serve { dir: None, options: serve });
    match tokio::task::LocalSet::new().run_until(carry_out(command)).await {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(message) => {
            terminal::note(&format!("error: {message}"));
            ExitCode::from(2)
        }
    }
}

async fn carry_out(command: Command) -> Outcome {
    match command {
        Command::Serve { dir, options } => server::serve(dir, options).await,
        Command::Run(run) => run.run().await,
        Command::Export(export) => export.run().await,
        Command::Check(check) => check.run().await,
        Command::Eval(eval) => eval.run().await,
        Command::Chat(chat) => chat.run().await,
        Command::Replay(replay) => replay.run().await,
        Command::Init(init) => init.run(),
        Command::Schema => terminal::result(&cli::starter::schema()).map(|()| true),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "loopscope", &mut script);
            terminal::result(&String::from_utf8_lossy(&script)).map(|()| true)
        }
        Command::Trace(trace) => trace.run().await,
    }
}
