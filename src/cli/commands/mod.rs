//! One file per command, and `round`, which four of them share. The doc comment of a command's
//! arguments is its help.

mod adopt;
mod apply;
mod cat;
mod clean;
mod completions;
mod diff;
mod doctor;
mod graph;
mod history;
mod import;
mod init;
mod kill;
mod logs;
mod plan;
mod render;
mod rollback;
mod round;
mod schema;
mod status;
mod validate;

use super::context::Context;
use super::error::CommandResult;
use super::ui::Ui;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Init(init::InitArgs),
    Import(import::ImportArgs),
    Validate(validate::ValidateArgs),
    Plan(plan::PlanArgs),
    Apply(apply::ApplyArgs),
    Diff(diff::DiffArgs),
    Status(status::StatusArgs),
    History(history::HistoryArgs),
    Logs(logs::LogsArgs),
    Cat(cat::CatArgs),
    Kill(kill::KillArgs),
    Adopt(adopt::AdoptArgs),
    Rollback(rollback::RollbackArgs),
    Clean(clean::CleanArgs),
    Render(render::RenderArgs),
    Graph(graph::GraphArgs),
    Doctor(doctor::DoctorArgs),
    Schema(schema::SchemaArgs),
    Completions(completions::CompletionsArgs),
}

impl Command {
    pub async fn run(&self, ui: &Ui, context: &Context) -> CommandResult {
        match self {
            Self::Init(args) => init::cmd_init(ui, context, args).await,
            Self::Import(args) => import::cmd_import(ui, context, args).await,
            Self::Validate(args) => validate::cmd_validate(ui, context, args).await,
            Self::Plan(args) => plan::cmd_plan(ui, context, args).await,
            Self::Apply(args) => apply::cmd_apply(ui, context, args).await,
            Self::Diff(args) => diff::cmd_diff(ui, context, args).await,
            Self::Status(args) => status::cmd_status(ui, context, args).await,
            Self::History(args) => history::cmd_history(ui, context, args).await,
            Self::Logs(args) => logs::cmd_logs(ui, context, args).await,
            Self::Cat(args) => cat::cmd_cat(ui, context, args).await,
            Self::Kill(args) => kill::cmd_kill(ui, context, args).await,
            Self::Adopt(args) => adopt::cmd_adopt(ui, context, args).await,
            Self::Rollback(args) => rollback::cmd_rollback(ui, context, args).await,
            Self::Clean(args) => clean::cmd_clean(ui, context, args).await,
            Self::Render(args) => render::cmd_render(ui, context, args).await,
            Self::Graph(args) => graph::cmd_graph(ui, context, args).await,
            Self::Doctor(args) => doctor::cmd_doctor(ui, context, args).await,
            Self::Schema(args) => schema::cmd_schema(ui, context, args).await,
            Self::Completions(args) => completions::cmd_completions(ui, context, args).await,
        }
    }
}
