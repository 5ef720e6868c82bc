;; A plugin that starts well, and never returns from its first chunk of input.
(module
  (memory (export "memory") 2)
  ;; Success, and an interest in collections alone.
  (data (i32.const 0) "\00\01\00\00\00\00\00\00\00\00\00\00")

  (func (export "gcprof_abi") (result i32) (i32.const 1))
  (func (export "gcprof_input") (param i32) (result i32) (i32.const 16))
  (func (export "gcprof_start") (result i64) (i64.const 12))
  (func (export "gcprof_feed") (result i64) (loop $again (br $again)) (unreachable))
  (func (export "gcprof_finish") (result i64) (unreachable)))
