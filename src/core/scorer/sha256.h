/* SHA-256 (FIPS 180-4), the checksum of a saved file. */
#pragma once

#include <stdint.h>

enum { CC_SHA256_BYTES = 32 };

void cc_sha256(const uint8_t *bytes, int64_t n_bytes, uint8_t digest[CC_SHA256_BYTES]);
