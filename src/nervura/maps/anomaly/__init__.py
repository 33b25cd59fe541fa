"""The scaling, the codebook ensemble and the null model of `SOMOutlierDetector`."""
