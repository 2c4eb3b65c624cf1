library(rpart)
plain <- rpart.control(minsplit = 2, minbucket = 1, cp = 0, xval = c(2, 2, 1), usesurrogate = 1)

cases <- data.frame(x = factor(c("a", "b", "c")), y = c(1, 2, 0))
tree <- rpart(y ~ x, cases, control = plain)
# Held out, the first two cases lose 1 + 4. The third is predicted 1, 1.5 or 2, and loses 1 or more.
loss <- tree$cptable[nrow(tree$cptable), "xerror"] * tree$frame$dev[1]
stopifnot(all.equal(loss, 5)) # Right: at least 6.
