;; A plugin that counts minor and full collections. It is written to the ABI in docs/plugins.md, so
;; that the kernel builds without Rust's WebAssembly target.
(module
  (memory (export "memory") 2)
  ;; Success, and an interest in collections alone.
  (data (i32.const 0) "\00\01\00\00\00\00\00\00\00\00\00\00")
  ;; Success, and a report of one section, which is 33 bytes of text. It passes, and is complete.
  (data (i32.const 16) "\00\01\00\21" "         0 minor,          0 full" "\00\00")

  (global $input i32 (i32.const 64))
  (global $at (mut i32) (i32.const 0))
  (global $minor (mut i32) (i32.const 0))
  (global $full (mut i32) (i32.const 0))

  ;; Reads a LEB128 number at $at.
  (func $number (result i32) (local $byte i32) (local $shift i32) (local $value i32)
    (loop $more
      (local.set $byte (i32.load8_u (global.get $at)))
      (global.set $at (i32.add (global.get $at) (i32.const 1)))
      (local.set $value (i32.or (local.get $value)
        (i32.shl (i32.and (local.get $byte) (i32.const 0x7f)) (local.get $shift))))
      (local.set $shift (i32.add (local.get $shift) (i32.const 7)))
      (br_if $more (i32.ge_u (local.get $byte) (i32.const 0x80))))
    (local.get $value))

  ;; Reads a record at $at. One with id 10 ends a collection, and begins with its number and generation.
  (func $record (local $id i32) (local $end i32)
    (local.set $id (call $number))
    (local.set $end (i32.add (call $number) (global.get $at)))
    (if (i32.eq (local.get $id) (i32.const 10)) (then
      (drop (call $number))
      (if (call $number)
        (then (global.set $full (i32.add (global.get $full) (i32.const 1))))
        (else (global.set $minor (i32.add (global.get $minor) (i32.const 1)))))))
    (global.set $at (local.get $end)))

  ;; Writes a number's digits, with the last at $place.
  (func $print (param $value i32) (param $place i32)
    (loop $more
      (i32.store8 (local.get $place) (i32.add (i32.const 48) (i32.rem_u (local.get $value) (i32.const 10))))
      (local.set $place (i32.sub (local.get $place) (i32.const 1)))
      (br_if $more (local.tee $value (i32.div_u (local.get $value) (i32.const 10))))))

  (func (export "gcprof_abi") (result i32) (i32.const 1))
  (func (export "gcprof_input") (param i32) (result i32) (global.get $input))
  (func (export "gcprof_start") (result i64) (i64.const 12))

  (func (export "gcprof_feed") (result i64) (local $end i32)
    (global.set $at (i32.add (global.get $input) (i32.const 12)))
    (local.set $end (i32.add (global.get $at) (i32.load offset=4 (global.get $input))))
    ;; Collections are in chunks of kind 2.
    (if (i32.eq (i32.load8_u offset=8 (global.get $input)) (i32.const 2)) (then
      (loop $records
        (if (i32.lt_u (global.get $at) (local.get $end)) (then (call $record) (br $records))))))
    (i64.const 12))

  (func (export "gcprof_finish") (result i64)
    (call $print (global.get $minor) (i32.const 29))
    (call $print (global.get $full) (i32.const 47))
    (i64.const 0x10_0000_0027)))
