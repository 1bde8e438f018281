// One ChaCha round on each of three blocks held by rows, with the turn to diagonals.
loop:
    add v0.4s, v0.4s, v1.4s
    eor v26.16b, v3.16b, v0.16b
    shl v3.4s, v26.4s, #16
    sri v3.4s, v26.4s, #16
    add v2.4s, v2.4s, v3.4s
    eor v26.16b, v1.16b, v2.16b
    shl v1.4s, v26.4s, #12
    sri v1.4s, v26.4s, #20
    add v0.4s, v0.4s, v1.4s
    eor v26.16b, v3.16b, v0.16b
    shl v3.4s, v26.4s, #8
    sri v3.4s, v26.4s, #24
    add v2.4s, v2.4s, v3.4s
    eor v26.16b, v1.16b, v2.16b
    shl v1.4s, v26.4s, #7
    sri v1.4s, v26.4s, #25
    ext v1.16b, v1.16b, v1.16b, #4
    ext v2.16b, v2.16b, v2.16b, #8
    ext v3.16b, v3.16b, v3.16b, #12
    add v4.4s, v4.4s, v5.4s
    eor v26.16b, v7.16b, v4.16b
    shl v7.4s, v26.4s, #16
    sri v7.4s, v26.4s, #16
    add v6.4s, v6.4s, v7.4s
    eor v26.16b, v5.16b, v6.16b
    shl v5.4s, v26.4s, #12
    sri v5.4s, v26.4s, #20
    add v4.4s, v4.4s, v5.4s
    eor v26.16b, v7.16b, v4.16b
    shl v7.4s, v26.4s, #8
    sri v7.4s, v26.4s, #24
    add v6.4s, v6.4s, v7.4s
    eor v26.16b, v5.16b, v6.16b
    shl v5.4s, v26.4s, #7
    sri v5.4s, v26.4s, #25
    ext v5.16b, v5.16b, v5.16b, #4
    ext v6.16b, v6.16b, v6.16b, #8
    ext v7.16b, v7.16b, v7.16b, #12
    add v8.4s, v8.4s, v9.4s
    eor v26.16b, v11.16b, v8.16b
    shl v11.4s, v26.4s, #16
    sri v11.4s, v26.4s, #16
    add v10.4s, v10.4s, v11.4s
    eor v26.16b, v9.16b, v10.16b
    shl v9.4s, v26.4s, #12
    sri v9.4s, v26.4s, #20
    add v8.4s, v8.4s, v9.4s
    eor v26.16b, v11.16b, v8.16b
    shl v11.4s, v26.4s, #8
    sri v11.4s, v26.4s, #24
    add v10.4s, v10.4s, v11.4s
    eor v26.16b, v9.16b, v10.16b
    shl v9.4s, v26.4s, #7
    sri v9.4s, v26.4s, #25
    ext v9.16b, v9.16b, v9.16b, #4
    ext v10.16b, v10.16b, v10.16b, #8
    ext v11.16b, v11.16b, v11.16b, #12
    subs x4, x4, #1
    cbnz x4, loop
