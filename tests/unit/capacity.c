/* The search for a rate, against servers whose capacity is given. */
#include "work/search.h"

#include <glib.h>
#include <setjmp.h>

#include <cmocka.h>

typedef struct {
    double short_limit; /* the highest rate that a short step meets, of a closed loop's 1000 */
    double full_limit;
    unsigned stalled_step; /* which fails whatever its rate; 0 for none */
    bool is_hopeless;
} Server;

static Capacity search_on(Server server)
{
    Capacity search = {0};
    assert_true(capacity_advance(&search, (CapacityResult){1000}));
    bool is_met;
    do
        is_met = search.steps != server.stalled_step &&
                 search.next.rate <= (search.next.is_full ? server.full_limit : server.short_limit);
    while (
        capacity_advance(&search, (CapacityResult){search.next.rate, is_met, server.is_hopeless}));
    assert_true(search.found == 0 || (is_met && search.next.is_full));
    assert_true(search.found <= server.full_limit);
    return search;
}

static void any_capacity_is_found_within_three_percent(G_GNUC_UNUSED void **state)
{
    for (int limit = 10; limit <= 1040; limit++) {
        Capacity search = search_on((Server){limit, limit});
        assert_true(search.found > 0.97 * limit);
        assert_true(search.steps <= (limit > 500 ? 9U : 13U));
    }
}

static void a_rate_that_only_short_steps_meet_is_not_the_answer(G_GNUC_UNUSED void **state)
{
    for (int limit = 980; limit <= 1000; limit++) {
        Capacity search = search_on((Server){limit * 1.03, limit});
        assert_true(search.found > 0.95 * limit && search.steps <= 12);
    }
    assert_true(search_on((Server){1000, 300}).found > 150);
    assert_true(search_on((Server){1000, 0}).found == 0);
}

static void one_stall_does_not_cap_the_search(G_GNUC_UNUSED void **state)
{
    for (unsigned step = 1; step < 9; step++)
        assert_true(search_on((Server){950, 950, step}).found > 0.85 * 950);
}

static void a_closed_loop_that_was_slow_by_chance_does_not_cap_it(G_GNUC_UNUSED void **state)
{
    for (int limit = 1040; limit <= 2000; limit++)
        assert_true(search_on((Server){limit, limit}).found > 0.95 * limit);
}

static void a_bound_that_no_rate_meets_ends_it_soon(G_GNUC_UNUSED void **state)
{
    assert_int_equal(search_on((Server){0}).steps, 5);
    assert_int_equal(search_on((Server){.is_hopeless = true}).steps, 2);
    assert_false(capacity_advance(&(Capacity){0}, (CapacityResult){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_capacity_is_found_within_three_percent),
        cmocka_unit_test(a_rate_that_only_short_steps_meet_is_not_the_answer),
        cmocka_unit_test(one_stall_does_not_cap_the_search),
        cmocka_unit_test(a_closed_loop_that_was_slow_by_chance_does_not_cap_it),
        cmocka_unit_test(a_bound_that_no_rate_meets_ends_it_soon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
