version: v2
inputs:
  - directory: src/plugin
plugins:
  - local: protoc-gen-es
    out: src/plugin/generated
    opt: target=ts,erasable_syntax=true
