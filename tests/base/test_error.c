#include "base/error.h"
#include "support/support.h"

TEST(statuses_and_stops_have_names) {
    ck_assert_str_eq(gdn_status_name(0), "GDN_OK");
    ck_assert_str_eq(gdn_status_name(-8), "GDN_E_CALLBACK");
    ck_assert_str_eq(gdn_status_name(1), "unknown");
    ck_assert_str_eq(gdn_status_name(INT32_MIN), "unknown");
    ck_assert_str_eq(gdn_stop_name(GDN_STOP_STALLED), "stalled");
    ck_assert_str_eq(gdn_stop_name(-1), "unknown");
    HOLDS(strncmp(gdn_version(), "1.", 2) == 0);
}

TEST(a_message_can_quote_the_last_one_and_is_cut_to_fit) {
    ck_assert_str_eq(gdn_last_error(), "");
    gdn_set_message("inner");
    gdn_set_message("outer: %s", gdn_last_error());
    OK(gdn_check_dtype(GDN_F32));
    ck_assert_str_eq(gdn_last_error(), "outer: inner");
    gdn_set_message("%2000d", 1);
    HOLDS(strlen(gdn_last_error()) == GDN_MESSAGE_SIZE - 1);
}

TEST(argument_checks_name_what_was_given) {
    FAILS(gdn_check_shape(3, 1), GDN_E_ARGUMENT, "dtype 3");
    FAILS(gdn_check_shape(GDN_F32, 0), GDN_E_ARGUMENT, "n is 0");
    FAILS(gdn_check_match("thing", GDN_F32, 4, GDN_F64, 5), GDN_E_ARGUMENT,
          "4 values of float32, but was given 5 of float64");
    OK(gdn_check_range(4, 0, 4));
    FAILS(gdn_check_range(2, SIZE_MAX, 4), GDN_E_ARGUMENT, "runs past");
}
