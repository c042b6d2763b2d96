"""The figures that the committee paper prints."""

from mlpbench.core.records.record import Published

# Per cent of the best member's error that a committee of five removes, by ensemble/rule and test.
ERROR_REDUCTION = {
    (method, test): Published(mean=mean)
    for method, row in {
        "init/average": (17, 11),
        "init/product": (8, 6),
        "init/vote": (9, 3),
        "codes/average": (64, 28),
        "codes/product": (67, 28),
        "codes/vote": (32, 9),
        "subsets/average": (38, 27),
        "subsets/product": (38, 23),
        "subsets/vote": (19, 13),
    }.items()
    for test, mean in zip(("easy", "hard"), row, strict=True)
}

# Error of single nets in per cent, lowest and highest.
SINGLE_NET_ERROR = {"easy": (2.53, 5.2), "hard": (9.74, 15.38)}

# Hard-test error in per cent of the final system and its two members.
FINAL_PAIR_ERROR = {"distorting": 4.1, "non_distorting": 5.4, "together": 3.4}
