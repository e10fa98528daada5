"""Amazon Braket's QPUs and managed simulators, under a spending cap, with nothing bought twice."""
