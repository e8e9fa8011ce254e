use crate::protocol::{AstroRace, Card, Move, NoThanks, Observation, Turn};

/// The function to edit. Whatever you print with `eprintln!` goes to the bot's log.
pub fn play(turn: &Turn) -> Move {
    match &turn.observation {
        Observation::NoThanks(table) => no_thanks(turn, table),
        Observation::AstroRace(race) => match &race.card {
            Some(card) => claim(turn, race, card),
            None => call(race),
        },
        Observation::Custom(_) => Move::new(&turn.legal_actions[0]),
    }
}

/// Takes a card that is cheap, and is less choosy as the chips run out.
fn no_thanks(turn: &Turn, table: &NoThanks) -> Move {
    let mine = &table.players[turn.seat].cards;
    let mut cost = -table.chips_on_card;
    // A run counts as its lowest card.
    if !mine.contains(&(table.card - 1)) {
        cost += table.card;
    }
    if mine.contains(&(table.card + 1)) {
        cost -= table.card + 1;
    }
    let cheap = cost <= 16 - table.my_chips / 2;
    Move::new(if cheap { "take" } else { "pass" }).with_note(format!("costs {cost}"))
}

/// Tells the truth about a number card. Any other card forces a lie, and is used if nobody calls.
fn claim(turn: &Turn, race: &AstroRace, card: &Card) -> Move {
    let (steps, reveal) = match card.kind.as_str() {
        "number" => (card.r#move, ""),
        _ => (2 + race.cards_left % 3, " reveal"),
    };
    // With several pieces on the track, a claim also names the group that moves.
    let cell = race.players[turn.seat].position;
    let wanted = [
        format!("move {steps}{reveal}"),
        format!("move {steps} from {cell}{reveal}"),
    ];
    let legal = &turn.legal_actions;
    let action = wanted.iter().find(|action| legal.contains(action));
    Move::new(action.unwrap_or(&legal[0]))
}

/// Doubts a claim that would score, or one whose cards have mostly been seen.
fn call(race: &AstroRace) -> Move {
    let proves_it = |card: &&Card| card.kind == "number" && card.r#move == race.claim;
    let seen = race.shown.iter().filter(proves_it).count();
    let doubtful = race.claim_from + race.claim >= race.finish || seen >= 3;
    Move::new(if doubtful { "bang" } else { "pass" })
}
