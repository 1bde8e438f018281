// Barrett reduction of 32 coefficients modulo 3329.
loop:
    ldr q8, [x0, #0]
    ldr q9, [x0, #16]
    ldr q10, [x0, #32]
    ldr q11, [x0, #48]
    sqdmulh v26.8h, v8.8h, v7.h[1]
    srshr v26.8h, v26.8h, #11
    mls v8.8h, v26.8h, v7.h[0]
    sqdmulh v26.8h, v9.8h, v7.h[1]
    srshr v26.8h, v26.8h, #11
    mls v9.8h, v26.8h, v7.h[0]
    sqdmulh v26.8h, v10.8h, v7.h[1]
    srshr v26.8h, v26.8h, #11
    mls v10.8h, v26.8h, v7.h[0]
    sqdmulh v26.8h, v11.8h, v7.h[1]
    srshr v26.8h, v26.8h, #11
    mls v11.8h, v26.8h, v7.h[0]
    str q9, [x0, #16]
    str q10, [x0, #32]
    str q11, [x0, #48]
    str q8, [x0], #64
    subs x4, x4, #1
    cbnz x4, loop
