// Filters whose cells are in Redis or Valkey, on one server or a cluster. Link bloomery::redis.
// This header also gives all local filters, which `push` and `pull` take.
#pragma once

#include "bloomery/version.hpp"  // IWYU pragma: export

#if __cplusplus >= 202002L  // Or the one error above would drown in others.

#include "bloomery/bloomery.hpp"
#include "bloomery/redis/address.hpp"
#include "bloomery/redis/error.hpp"
#include "bloomery/redis/management.hpp"
#include "bloomery/redis/shared_filter.hpp"
#include "bloomery/redis/transfer.hpp"

#endif
