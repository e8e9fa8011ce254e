// A Madang bot. It reads one JSON message a line, and answers each turn with play, in bot.go.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
)

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout) // os.Stdout has no buffer to flush.
	for {
		// The other kinds, such as match_start and match_end, need no answer.
		var message struct {
			Turn *Turn `json:"turn"`
		}
		if err := in.Decode(&message); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		if message.Turn == nil {
			continue
		}
		action, note := play(message.Turn)
		if err := out.Encode(Move{TurnID: message.Turn.TurnID, Action: action, Note: note}); err != nil {
			log.Fatal(err)
		}
	}
}
