library(rpart)
plain <- rpart.control(minsplit = 2, minbucket = 1, cp = 0, xval = c(4, 3, 1, 2))

cases <- data.frame(x = c(0, 1, 0, 0), y = factor(c(0, 1, 1, 0)), w = c(1.4, 2.7, 2.1, 1.4))
tree <- suppressWarnings(rpart(y ~ x, cases, weights = w, control = plain))
# Every held-out case is misclassified, so the losses do not vary at all.
stopifnot(is.nan(tree$cptable[, "xstd"])) # Right: 0.
