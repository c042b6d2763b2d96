"""The committee paper's last proposal: training that rewards independence, on the UCI suite and the digits."""
