#include "base/tournament.h"

#include <stdlib.h>

bool el_tournament_reserve(el_tournament *tournament, size_t seats) {
    if (seats <= tournament->seats)
        return true;
    el_tournament grown = {.seats = 1};
    while (grown.seats < seats)
        grown.seats *= 2;
    grown.nodes = seats < UINT32_MAX / 2 ? calloc(2 * grown.seats, sizeof *grown.nodes) : NULL;
    if (!grown.nodes)
        return false;
    for (size_t i = 0; i < 2 * grown.seats; i++)
        grown.nodes[i] = EL_VACANT;
    for (uint32_t seat = 0; seat < tournament->seats; seat++)
        el_tournament_replay(&grown, seat, tournament->nodes[tournament->seats + seat]);
    free(tournament->nodes);
    *tournament = grown;
    return true;
}
