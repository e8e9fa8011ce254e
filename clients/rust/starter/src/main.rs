//! A Madang bot. It reads one JSON message a line, and answers each turn with `play`, in bot.rs.

mod bot;
mod json;
mod protocol;

use std::error::Error;
use std::io::{self, BufRead, Write};

use protocol::Turn;

fn main() -> Result<(), Box<dyn Error>> {
    for line in io::stdin().lock().lines() {
        let message = json::parse(&line?).ok_or("a line is not JSON")?;
        // The other kinds, such as match_start and match_end, need no answer.
        if let Some(turn) = message.get("turn").map(Turn::from) {
            let answer = bot::play(&turn);
            let (action, note) = (json::quote(&answer.action), json::quote(&answer.note));
            let id = turn.turn_id;
            println!(r#"{{"turn_id":{id},"action":{action},"note":{note}}}"#);
            io::stdout().flush()?;
        }
    }
    Ok(())
}
