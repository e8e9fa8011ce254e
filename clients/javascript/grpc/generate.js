// Writes protocol.json from Madang's .proto files, so that this folder works wherever it is copied.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import protobuf from "protobufjs";

const root = new protobuf.Root();
root.resolvePath = (_, name) => fileURLToPath(new URL(`../../../proto/${name}`, import.meta.url));
root.loadSync("madang/v1/arena.proto", { keepCase: true });
writeFileSync(new URL("protocol.json", import.meta.url), `${JSON.stringify(root.toJSON())}\n`);
