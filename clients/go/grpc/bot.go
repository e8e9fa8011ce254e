package main

import (
	"fmt"
	"slices"

	pb "madangbot/madangv1"
)

// play is the function to edit. It returns one of turn.LegalActions, and a note that only you will see in the replay.
// Several matches may call it at once.
func play(turn *pb.Turn) (action, note string) {
	if table := turn.GetNoThanks(); table != nil {
		cost := int(table.Card) - int(table.ChipsOnCard)
		if cost <= 10 || slices.Contains(table.Players[turn.Seat].Cards, table.Card-1) {
			return "take", ""
		}
		return "pass", fmt.Sprintf("%d is too dear", cost)
	}
	race := turn.GetAstroRace()
	switch {
	case race.GetCard().GetKind() == "number":
		return firstLegal(turn, race.Card.Move), "the truth"
	case race.GetPhase() == "claim":
		return firstLegal(turn, 3), "a bluff"
	case race != nil && int(race.GetClaimFrom())+int(race.GetClaim()) >= int(race.Finish):
		return "bang", "that would score"
	case race != nil:
		return "pass", ""
	}
	return turn.LegalActions[0], ""
}

// firstLegal finds a claim of this move. With several pieces on the track, it also names a group.
func firstLegal(turn *pb.Turn, move int32) string {
	for _, action := range turn.LegalActions {
		var claimed int32
		if _, err := fmt.Sscanf(action, "move %d", &claimed); err == nil && claimed == move {
			return action
		}
	}
	return turn.LegalActions[0]
}
