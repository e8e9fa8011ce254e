// A Madang bot with its own gRPC connection. Edit play, in bot.go, then:
//
//	MADANG_TOKEN=... go run . -server HOST:PORT -name mybot -ladder LADDER
package main

//go:generate buf generate

import (
	"cmp"
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"strings"

	pb "madangbot/madangv1"
)

func main() {
	server := flag.String("server", cmp.Or(os.Getenv("MADANG_SERVER"), "localhost:50051"), "HOST:PORT, or https://HOST")
	ca := flag.String("ca", os.Getenv("MADANG_CA"), "a private certificate authority to trust, as PEM")
	name := flag.String("name", "go-bot", "the bot's name")
	ladders := flag.String("ladder", "", "the ladders to play in, with commas between them")
	concurrency := flag.Uint("concurrency", 1, "matches to play at once")
	flag.Parse()
	log.SetFlags(0)
	token := os.Getenv("MADANG_TOKEN")
	if token == "" || *ladders == "" {
		log.Print("Set MADANG_TOKEN to your token, and name a ladder with -ladder.")
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	client := Client{
		Server: *server,
		Token:  token,
		CA:     *ca,
		Hello:  &pb.Hello{Bot: *name, Ladders: strings.Split(*ladders, ","), MaxConcurrentMatches: uint32(*concurrency)},
		Play:   play,
	}
	if err := client.Run(ctx); ctx.Err() == nil {
		log.Fatal(err)
	}
}
