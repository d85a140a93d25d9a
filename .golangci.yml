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
    - lll
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: ^host/internal/}
      - {linters: [forbidigo], path: '_test\.go$'}
  settings:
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
        # A layer's folder may not import the folders above it.
        ui:
          files: ["**/host/internal/{core,supervisor,workflow,action,edge,rule,ground}/**", "!$test"]
          deny: [{pkg: mam.local/mam/host/internal/ui, desc: imports point down}]
        core:
          files: ["**/host/internal/{supervisor,workflow,action,edge,rule,ground}/**", "!$test"]
          deny: [{pkg: mam.local/mam/host/internal/core, desc: imports point down}]
        supervisor:
          files: ["**/host/internal/{workflow,action,edge,rule,ground}/**", "!$test"]
          deny: [{pkg: mam.local/mam/host/internal/supervisor, desc: imports point down}]
        by-name:
          files: ["**/host/internal/supervisor/**", "!$test"]
          deny: [{pkg: mam.local/mam/host/internal/workflow/, desc: the supervisor knows no workflow by name}]
        workflow:
          files: ["**/host/internal/{action,edge,rule,ground}/**", "!$test"]
          deny: [{pkg: mam.local/mam/host/internal/workflow, desc: imports point down}]
        action:
          files: ["**/host/internal/{edge,rule,ground}/**", "!$test"]
          deny: [{pkg: mam.local/mam/host/internal/action, desc: imports point down}]
        edge:
          files: ["**/host/internal/{edge,rule,ground}/**", "!**/host/internal/edge/mux/*/*", "!$test"]
          deny: [{pkg: mam.local/mam/host/internal/edge, desc: imports point down and no edge imports another}]
        mux:
          files: ["**/host/internal/edge/mux/*/*", "!$test"]
          list-mode: lax
          deny: [{pkg: mam.local/mam/host/internal/edge, desc: no edge imports another}]
          allow: [mam.local/mam/host/internal/edge/mux]
        rule:
          files: ["**/host/internal/ground/**", "!$test"]
          deny: [{pkg: mam.local/mam/host/internal/rule, desc: imports point down}]
        test:
          files: ["**/host/{cmd,internal}/**", "!$test"]
          deny: [{pkg: mam.local/mam/host/test, desc: the product holds no test code}]
    forbidigo:
      forbid:
        - {pattern: '^os\.RemoveAll$', msg: "there is one deleter: use package nofollow"}
    exhaustive:
      default-signifies-exhaustive: true
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable: [gofmt]
