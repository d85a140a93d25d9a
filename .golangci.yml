version: "2"

run:
  build-tags: [e2e, chaos, bench]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
    - gocritic
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: ^host/internal/}
      - {linters: [forbidigo], path: '_test\.go$|^host/internal/(rig|mux/muxtest)/'}
  settings:
    # Imports point down the table in docs/architecture.md.
    depguard:
      rules:
        sdk:
          files: ["**/sdk/**"]
          list-mode: lax
          deny:
            - {pkg: mam.local/mam/host, desc: the SDK stands alone}
            - {pkg: mam.local/mam/config, desc: the SDK stands alone}
            - {pkg: mam.local/mam/plugins, desc: the SDK stands alone}
        plugins:
          files: ["**/plugins/**"]
          list-mode: lax
          deny:
            - {pkg: mam.local/mam/host, desc: an adapter imports the SDK only}
            - {pkg: mam.local/mam/config, desc: an adapter imports the SDK only}
        host:
          files: ["**/host/**"]
          list-mode: lax
          deny:
            - {pkg: mam.local/mam/plugins, desc: the host knows no agent}
        wiring:
          files: ["**/host/internal/core/**", "**/host/internal/view/**", "**/host/internal/doctor/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: mam.local/mam/host/internal/cli, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/top, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/mcp, desc: imports point down}
        clockwork:
          files: ["**/host/internal/supervisor/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: mam.local/mam/host/internal/cli, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/top, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/mcp, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/core, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/view, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/doctor, desc: imports point down}
        workflows:
          files: ["**/host/internal/team/**", "**/host/internal/review/**", "**/host/internal/reset/**", "**/host/internal/remote/**", "**/host/internal/importer/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: mam.local/mam/host/internal/cli, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/top, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/mcp, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/core, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/view, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/doctor, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/supervisor, desc: imports point down}
        operations:
          files: ["**/host/internal/launch/**", "**/host/internal/keeper/**", "**/host/internal/pane/**", "**/host/internal/dispatch/**", "**/host/internal/purge/**", "**/host/internal/install/**", "**/host/internal/scaffold/**", "**/host/internal/skills/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: mam.local/mam/host/internal/cli, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/top, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/mcp, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/core, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/view, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/doctor, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/supervisor, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/review, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/team, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/reset, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/importer, desc: imports point down}
            - {pkg: mam.local/mam/host/internal/remote, desc: imports point down}
        edges:
          files: ["**/host/internal/registry/**", "**/host/internal/mailbox/**", "**/host/internal/adapter/**", "**/host/internal/git/**", "**/host/internal/mqtt/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: mam.local/mam/host/internal, desc: imports point down}]
          allow:
            - mam.local/mam/host/internal/job
            - mam.local/mam/host/internal/session
            - mam.local/mam/host/internal/loop
            - mam.local/mam/host/internal/stall
            - mam.local/mam/host/internal/proc
            - mam.local/mam/host/internal/nofollow
            - mam.local/mam/host/internal/text
        mux:
          files: ["**/host/internal/mux/**", "!$test"]
          list-mode: lax
          deny: [{pkg: mam.local/mam/host/internal, desc: imports point down}]
          allow:
            - mam.local/mam/host/internal/mux
            - mam.local/mam/host/internal/job
            - mam.local/mam/host/internal/session
            - mam.local/mam/host/internal/loop
            - mam.local/mam/host/internal/stall
            - mam.local/mam/host/internal/proc
            - mam.local/mam/host/internal/nofollow
            - mam.local/mam/host/internal/text
        rules:
          files: ["**/host/internal/job/**", "**/host/internal/session/**", "**/host/internal/loop/**", "**/host/internal/stall/**", "!$test"]
          list-mode: lax
          deny: [{pkg: mam.local/mam/host/internal, desc: imports point down}]
          allow:
            - mam.local/mam/host/internal/job
            - mam.local/mam/host/internal/session
            - mam.local/mam/host/internal/loop
            - mam.local/mam/host/internal/stall
            - mam.local/mam/host/internal/proc
            - mam.local/mam/host/internal/nofollow
            - mam.local/mam/host/internal/text
        ground:
          files: ["**/host/internal/proc/**", "**/host/internal/nofollow/**", "**/host/internal/text/**", "!$test"]
          list-mode: lax
          deny: [{pkg: mam.local/mam/host/internal, desc: imports point down}]
          allow:
            - mam.local/mam/host/internal/proc
            - mam.local/mam/host/internal/nofollow
            - mam.local/mam/host/internal/text
    forbidigo:
      forbid:
        - {pattern: '^os\.RemoveAll$', msg: "there is one deleter: use package nofollow"}
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable: [gofmt]
