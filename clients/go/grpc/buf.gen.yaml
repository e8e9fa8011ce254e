# Writes madangv1/ from the protocol. Run it with: go generate
version: v2
inputs:
  - proto_file: ../../../proto/madang/v1/arena.proto
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    include_imports: true
    opt: &packages
      - module=madangbot
      - Mmadang/v1/arena.proto=madangbot/madangv1
      - Mmadang/v1/astro_race.proto=madangbot/madangv1
      - Mmadang/v1/no_thanks.proto=madangbot/madangv1
  - local: [go, tool, protoc-gen-go-grpc]
    out: .
    opt: *packages
