mcpServers:
  filesystem:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem", ./files]
  memory:
    command: npx
    args: [-y, "@modelcontextprotocol/server-memory"]
    env: { MEMORY_FILE_PATH: "${workspaceFolder}/memory.jsonl" }

permissions:
  filesystem: { approvalMode: writes }
  memory:
    approvalMode: auto
    tools:
      delete_entities: { approvalMode: hil }
