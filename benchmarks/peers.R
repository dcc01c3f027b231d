# Rscript peers.R FOLDER DENSITY PACKAGE: fit and predict as `main` in models.py does, and print the seconds.
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(arguments[1], name)
y <- factor(readBin(path("y"), "integer", file.size(path("y")) / 4))
X <- matrix(readBin(path("X"), "double", file.size(path("X")) / 8), nrow = length(y), byrow = TRUE)
X[is.nan(X)] <- NA
colnames(X) <- paste0("x", seq_len(ncol(X)))
suppressMessages(library(arguments[3], character.only = TRUE))

# naivebayes has a general function and quicker ones for matrices; these are the quicker ones.
fit_and_predict <- switch(paste(arguments[3], arguments[2]),
  "naivebayes normal" = function() predict(gaussian_naive_bayes(X, y), X),
  "naivebayes kernel" = function() predict(nonparametric_naive_bayes(X, y), X),
  "klaR kernel" = function() predict(NaiveBayes(X, y, usekernel = TRUE), X)$class
)
times <- c()
while (length(times) < 9 && sum(times) < 3) {
  times <- c(times, system.time(predicted <- suppressWarnings(fit_and_predict()))[["elapsed"]])
}
writeBin(as.integer(predicted) - 1L, path("predicted"))
cat(median(times), "\n")
