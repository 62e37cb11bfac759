;; Stands in for SEAL's divide_uint128_uint64_inplace_generic, which finds one bit at a time.
;; SEAL calls it twice for each entry of each NTT table, on public constants.
(module
  (memory (export "memory") 1)

  ;; Both addresses hold 128-bit numbers. The remainder replaces the numerator.
  (func (export "divide") (param $numerator i32) (param $divisor i64) (param $quotient i32)
    (local $rest i64) (local $word i64) (local $digit i64) (local $offset i32)

    ;; SEAL's moduli have at most 61 bits. A longer one could overflow the signed remainder.
    (if (i64.ge_u (local.get $divisor) (i64.const 0x2000_0000_0000_0000)) (then unreachable))

    (local.set $word (i64.load offset=8 (local.get $numerator)))
    (local.set $digit (i64.div_u (local.get $word) (local.get $divisor)))
    (local.set $rest (i64.sub (local.get $word) (i64.mul (local.get $digit) (local.get $divisor))))
    (i64.store offset=8 (local.get $quotient) (local.get $digit))

    ;; The low half gives two 32-bit digits. Floating point finds each to within one.
    (local.set $offset (i32.const 8))
    (loop $digits
      (local.set $offset (i32.sub (local.get $offset) (i32.const 4)))
      (local.set $word (i64.load32_u (i32.add (local.get $numerator) (local.get $offset))))
      (local.set $digit
        (i64.trunc_f64_s
          (f64.div
            (f64.add
              (f64.mul (f64.convert_i64_s (local.get $rest)) (f64.const 0x1p32))
              (f64.convert_i64_s (local.get $word)))
            (f64.convert_i64_s (local.get $divisor)))))
      (local.set $rest
        (i64.sub
          (i64.or (i64.shl (local.get $rest) (i64.const 32)) (local.get $word))
          (i64.mul (local.get $digit) (local.get $divisor))))
      (if (i64.lt_s (local.get $rest) (i64.const 0))
        (then
          (local.set $digit (i64.sub (local.get $digit) (i64.const 1)))
          (local.set $rest (i64.add (local.get $rest) (local.get $divisor)))))
      (if (i64.ge_s (local.get $rest) (local.get $divisor))
        (then
          (local.set $digit (i64.add (local.get $digit) (i64.const 1)))
          (local.set $rest (i64.sub (local.get $rest) (local.get $divisor)))))
      (i64.store32 (i32.add (local.get $quotient) (local.get $offset)) (local.get $digit))
      (br_if $digits (local.get $offset)))

    (i64.store (local.get $numerator) (local.get $rest))
    (i64.store offset=8 (local.get $numerator) (i64.const 0))))
