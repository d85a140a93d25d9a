//! The six calls that every adapter answers. The others answer UNIMPLEMENTED by themselves.
use tonic::{Request, Response, Status};
use uuid::Uuid;

use crate::pb::{adapter_server::Adapter, *};

pub struct Example;

type Reply<T> = Result<Response<T>, Status>;

/// The adapter reads no records, so it marks its ids, and claims no other agent's.
const MARK: &str = "72757374";

fn own(id: &str) -> bool {
    id.len() == 36 && id.starts_with(MARK) && Uuid::try_parse(id).is_ok()
}

#[tonic::async_trait]
impl Adapter for Example {
    async fn describe(&self, _: Request<DescribeRequest>) -> Reply<Description> {
        Ok(Response::new(Description {
            name: "rust".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            executable: "mam-example-agent".into(),
            capabilities: vec!["no_records".into()],
            ..Default::default()
        }))
    }

    async fn launch(&self, request: Request<LaunchRequest>) -> Reply<LaunchPlan> {
        let request = request.into_inner();
        let (flag, id) = match request.resume {
            true if own(&request.conversation) => ("--resume", request.conversation),
            true => return Err(Status::unknown("that is not a whole conversation id")),
            false => ("--session-id", format!("{MARK}{}", &Uuid::new_v4().to_string()[MARK.len()..])),
        };
        let mut args = vec![flag.into(), id.clone()];
        if !request.model.is_empty() {
            args.extend(["--model".into(), request.model]);
        }
        args.extend(request.args);
        let key = |key: &str| vec![Stroke { key: key.into(), ..Default::default() }];
        Ok(Response::new(LaunchPlan {
            args,
            conversation: id,
            interrupt: key("escape"),
            clear: key("ctrl+u"),
            exit: vec![Stroke { line: "/exit".into(), ..Default::default() }],
            ..Default::default()
        }))
    }

    async fn observe(&self, request: Request<PanesRequest>) -> Reply<Observations> {
        let panes = request.into_inner().panes;
        let observations = panes.iter().map(|pane| judge(&String::from_utf8_lossy(&pane.screen))).collect();
        Ok(Response::new(Observations { observations }))
    }

    async fn discover(&self, request: Request<PanesRequest>) -> Reply<Discoveries> {
        let known = |pane: Pane| match own(&pane.conversation) {
            true => Discovery { id: pane.conversation, stored: !pane.pointers.is_empty(), ..Default::default() },
            false => Discovery::default(),
        };
        Ok(Response::new(Discoveries { discoveries: request.into_inner().panes.into_iter().map(known).collect() }))
    }

    async fn verify(&self, request: Request<VerifyRequest>) -> Reply<Verification> {
        let id = request.into_inner().id;
        Ok(Response::new(match own(&id) {
            true => Verification { well_formed: true, id, ..Default::default() },
            false => Verification::default(),
        }))
    }

    async fn in_use(&self, request: Request<ConversationRequest>) -> Reply<Use> {
        let ConversationRequest { id, processes, held, .. } = request.into_inner();
        let names = |p: &Process| !p.caller && p.argv.iter().any(|arg| String::from_utf8_lossy(arg).contains(&id));
        let holders: Vec<_> = processes
            .iter()
            .filter(|p| held.get(&p.pid) == Some(&id) || names(p))
            .map(|p| Holder { pid: p.pid, reason: "it runs that conversation".into() })
            .collect();
        let in_use = if holders.is_empty() { Answer::No } else { Answer::Yes };
        Ok(Response::new(Use { in_use: in_use.into(), holders }))
    }
}

/// The agent ends its screen with an input box between two rules, and a footer that names its state.
fn judge(screen: &str) -> Observation {
    let text = undimmed(screen);
    let rows: Vec<_> = text.trim_end().lines().collect();
    let mut seen = Observation { rule: "the first word of the last row".into(), ..Default::default() };
    let Some((footer, above)) = rows.split_last() else { return seen };
    let state = match footer.split(' ').next() {
        Some("idle") => State::Idle,
        Some("working") => State::Working,
        Some("y") => State::Blocked,
        _ => State::Unknown,
    };
    let mut between_rules = above.rsplit(|row| row.starts_with('─'));
    seen.detail = between_rules.next().unwrap_or_default().concat();
    if let Some(draft) = between_rules.next().unwrap_or_default().join("\n").strip_prefix('>') {
        (seen.box_readable, seen.box_text) = (state != State::Blocked, draft.trim().into());
    }
    Observation { state: state.into(), matched: footer.to_string(), ..seen }
}

/// A screen without its styles, and without the dim text of a placeholder.
fn undimmed(screen: &str) -> String {
    let mut pieces = screen.split("\x1b[");
    let mut text = pieces.next().unwrap_or_default().to_string();
    for (style, words) in pieces.filter_map(|piece| piece.split_once('m')) {
        text.extend(words.chars().filter(|&c| !matches!(style, "2" | "0;2") || c == '\n'));
    }
    text
}
