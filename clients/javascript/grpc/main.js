// A Madang bot with its own gRPC connection. Edit play, in bot.js, then:
//
//   npm install
//   MADANG_TOKEN=... node main.js --server HOST:PORT --name mybot --ladder LADDER
import { parseArgs } from "node:util";
import { play } from "./bot.js";
import { connect } from "./client.js";

try {
  const { values } = parseArgs({
    options: {
      server: { type: "string", default: process.env.MADANG_SERVER ?? "localhost:50051" },
      ca: { type: "string", default: process.env.MADANG_CA ?? "" },
      name: { type: "string", default: "js-bot" },
      ladder: { type: "string", multiple: true },
      concurrency: { type: "string", default: "1" },
    },
  });
  const token = process.env.MADANG_TOKEN;
  if (!token || !values.ladder) throw new Error("Set MADANG_TOKEN to your token, and name a ladder with --ladder.");
  const hello = { bot: values.name, ladders: values.ladder, max_concurrent_matches: Number(values.concurrency) };
  await connect({ server: values.server, token, ca: values.ca, hello, play });
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
