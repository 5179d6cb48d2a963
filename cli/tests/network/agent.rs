//! A real agent completes a turn against a mock API.

use std::net::TcpStream;

use serde_json::json;

use crate::server::{Request, Server, respond};
use crate::support::{Ran, World};

/// Streams one reply in the shape of Anthropic's Messages API.
fn messages(request: &Request, stream: &mut TcpStream) {
    if !request.line.starts_with("POST /v1/messages") {
        return respond(stream, 404, "application/json", b"{}");
    }
    let text = if request.body.contains("marco") { "polo" } else { "pardon?" };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({"id": "msg_1", "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage});
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    let frame = |event: &serde_json::Value| {
        format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())
    };
    respond(
        stream,
        200,
        "text/event-stream",
        events.iter().map(frame).collect::<String>().as_bytes(),
    );
}

#[test]
#[ignore = "needs claude on PATH; scripts/test-agents installs it"]
fn claude_completes_a_turn_with_only_its_api_allowed() {
    let (world, api) = (World::new(), Server::new(messages));
    world.config("[volumes]\nclaude = false\n");
    let base = format!("ANTHROPIC_BASE_URL={}", api.url("api"));
    let mut command =
        world.leash_command(&["--allow-host", "api.localhost", "--allow-host", &api.host()]);
    // The preset allows the real hosts, and a test must not reach them.
    for real in ["*.com", "*.ai"] {
        command.args(["--deny-host", real]);
    }
    command.args(["-e", &base, "-e", "ANTHROPIC_API_KEY=sk-mock", "claude", "-p", "marco"]);
    command.env("PATH", std::env::var_os("PATH").unwrap());
    Ran::from(&mut command).succeeds().prints("polo\n");
}
