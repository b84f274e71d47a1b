# The peers in R. Arguments: command, folds, output folder, sample sheet, counts, and a model.
given <- commandArgs(TRUE)
command <- given[1]
folds <- as.integer(given[2])
packages <- switch(command, inspect = "matrixStats", predict = "edgeR", merge = c("edgeR", "sva"),
                   survival = c("edgeR", "glmnet", "survival"), c("edgeR", "glmnet"))
for (name in packages) suppressMessages(loadNamespace(name))
data.table::setDTthreads(0)
cores <- data.table::getDTthreads()
set.seed(0)

# The clock runs on through the work that is skipped.
skipped <- 0
now <- function() proc.time()[["elapsed"]] + skipped

# Independent jobs are credited with a perfect spread over the cores. Those that are left after
# two seconds are skipped, and count as long as the quickest that ran.
repeated <- function(n, job, at_once = cores) {
  begun <- now()
  quickest <- Inf
  for (round in seq_len(max(1, n %/% at_once))) {
    start <- now()
    value <- job(round)
    quickest <- min(quickest, now() - start)
    if (now() - begun > 2) break
  }
  skipped <<- skipped + max(0, n / at_once - round) * quickest
  value
}

# One gene in `thinning` is kept, and work that is linear in them is scaled up.
per_gene <- function(work) {
  start <- now()
  force(work)
  skipped <<- skipped + (thinning - 1) * (now() - start)
  work
}

fold_of <- function(rows, n, k) rows[seq_along(rows) %% n == k %% n]
normalised <- function(counts, ...) edgeR::calcNormFactors(edgeR::DGEList(counts), ...)
logged <- function(counts) log2(1 + edgeR::cpm(counts))
tested <- function(values, y) limma::eBayes(limma::lmFit(values, cbind(1, y)))
ranked <- function(fit) names(sort(-abs(fit$t[, 2])))
ridge <- function(logs, y) glmnet::glmnet(t(logs), y, "binomial", alpha = 0, lambda = 1)
expressed <- function(rows) counts[rowSums(counts[, rows] >= 10) >= min(10, length(rows) / 4), rows]

# A model for each number of genes, calibrated on inner folds that rank the genes afresh.
# As in cohortwise, these stop once 300 samples have been held out.
fitted <- function(rows, sizes, inner = min(5, ceiling(1500 / length(rows)))) {
  y <- is_case[rows]
  per_gene({
    kept <- normalised(expressed(rows))
    logs <- logged(kept)
    tests <- tested(limma::voom(kept, cbind(1, y)), y)
  })
  if (inner) repeated(inner, at_once = 1, function(k) {
    held <- fold_of(order(y), 5, k)
    top <- per_gene(ranked(tested(logs[, -held], y[-held])))
    for (genes in lapply(sizes, head, x = top)) {
      score <- predict(ridge(logs[genes, -held], y[-held]), t(logs[genes, held]))
      suppressWarnings(glm.fit(cbind(1, score), y[held], family = binomial()))
    }
  })
  weights <- lapply(sizes, function(n) coef(ridge(logs[head(ranked(tests), n), ], y))[, 1])
  list(weights = weights[[length(sizes)]], reference = kept$counts[, 1], tests = tests)
}

scored <- function(model, rows) {
  force(model)  # or it would be fitted, and so scaled up, within per_gene
  logs <- per_gene({
    both <- cbind(model$reference, counts[names(model$reference), rows])
    logged(normalised(both, refColumn = 1)[names(model$weights)[-1], -1])
  })
  plogis(cbind(1, t(logs)) %*% model$weights)
}

validated <- function(sizes, n_fits = folds) {
  repeated(n_fits, function(k) {
    test <- fold_of(order(is_case), folds, k)
    model <- fitted(everyone[-test], sizes)
    c(model, scores = list(scored(model, test)))
  })
}

save_table <- function(table, name) {
  table <- data.table::as.data.table(table, keep.rownames = TRUE)
  data.table::fwrite(table, file.path(given[3], name))
}

draw <- function(...) for (figure in list(...)) {
  svg(file.path(given[3], "figure.svg"), 4.4, 3.6); figure(); dev.off()
  png(file.path(given[3], "figure.png"), 4.4, 3.6, "in", res = 300); figure(); dev.off()
}

# Each command does its work, and returns a function that writes the results.
commands <- list(
  inspect = function() {
    depths <- colSums(counts)
    logs <- log2(1 + counts * rep(median(depths) / depths, each = nrow(counts)))
    quantiles <- matrixStats::colQuantiles(logs, probs = c(0.05, 0.25, 0.5, 0.75, 0.95))
    top <- logs[order(-matrixStats::rowVars(logs))[1:1000], ]
    top <- top - rowMeans(top)
    gram <- if (ncol(top) < 1000) crossprod(top) else tcrossprod(top)
    axes <- eigen(gram, symmetric = TRUE)$vectors[, 1:5]
    components <- if (ncol(top) < 1000) axes else crossprod(top, axes)
    nearest <- matrixStats::rowMaxs(crossprod(scale(top)) / 999 - diag(ncol(top)))
    function() {
      save_table(counts, "expression.csv.gz")
      save_table(cbind(depths, quantiles, components, nearest), "quality.csv")
      draw(function() plot(sort(depths)), function() matplot(quantiles, type = "l"),
           function() plot(components, col = 1 + is_case))
    }
  },
  evaluate = function() {
    found <- validated(c(5, 10, 20, 50, 100, 300, 1000))
    function() save_table(found$scores, "predictions.csv")
  },
  train = function() {
    model <- fitted(everyone, 1000)
    function() saveRDS(model[c("weights", "reference")], file.path(given[3], "model.rds"))
  },
  predict = function() {
    scores <- scored(readRDS(given[6]), everyone)
    function() save_table(scores, "predictions.csv")
  },
  plan = function() {
    # The subsamples of cohortwise: five sizes of five splits, and up to four times that at the last
    n <- ncol(counts)
    a_class <- round(exp(seq(log(min(10, 0.1 * n)), log(0.4 * n), length.out = 5)))
    n_splits <- 5 * c(1, 1, 1, 1, min(4, ceiling(240 / n)))
    scores <- sapply(1:5, function(i) repeated(n_splits[i], function(k) {
      rows <- c(sample(which(is_case), a_class[i]), sample(which(!is_case), a_class[i]))
      score <- scored(suppressWarnings(fitted(rows, 1000, inner = 0)), everyone[-rows])
      mean((score > 0.5) == is_case[-rows])
    }))
    optim(c(0.1, 1, 0.5), function(p) sum((1 - p[1] - p[2] * a_class^-p[3] - scores)^2))
    function() save_table(cbind(a_class, scores), "curve.csv")
  },
  merge = function() {
    corrected <- per_gene(sva::ComBat(logged(normalised(counts)), sheet$study))
    function() per_gene(save_table(round(corrected, 8), "expression.csv.gz"))
  },
  signature = function() {
    # The folds and all the samples. glmnet cannot fit the panel of one gene.
    found <- validated(c(2, 3, 5, 10, 20, 50, 100, 300, 1000), n_fits = folds + 1)
    function() save_table(limma::topTable(found$tests, 2, Inf), "differential.csv")
  },
  survival = function() {
    # Ridge Cox on principal components, which 99 permutations of the outcome share with it
    outcome <- survival::Surv(sheet$months, sheet$died)
    risks <- repeated(folds, function(k) {
      test <- fold_of(order(sheet$died), folds, k)
      rows <- everyone[-test]
      per_gene({
        genes <- scale(t(logged(normalised(counts[rownames(expressed(rows)), ]))))
        gram <- tcrossprod(genes)
      })
      found <- eigen(gram[rows, rows], symmetric = TRUE)
      kept <- seq_len(min(500, length(rows) - 1))
      places <- gram[, rows] %*% t(t(found$vectors[, kept]) / sqrt(found$values[kept]))
      repeated(100, at_once = 1, function(permutation) {
        model <- glmnet::cv.glmnet(places[rows, ], outcome[sample(rows)], family = "cox", alpha = 0,
                                   nfolds = 5, nlambda = 4, standardize = FALSE)
        predict(model, places[test, ])
      })
    })
    function() save_table(risks, "risks.csv")
  }
)

sheet <- data.table::fread(given[4])
counts <- as.matrix(data.table::fread(given[5]), rownames = 1)
most_values <- switch(command, inspect = Inf, train = , predict = , merge = 6.25e6, 1.25e6)
thinning <- max(1, min(ceiling(length(counts) / most_values), nrow(counts) %/% 2500))
if (thinning > 1) counts <- counts[seq(1, nrow(counts), thinning), ]
is_case <- sheet$status == "case"
everyone <- seq_len(ncol(counts))
start <- now()
write_results <- commands[[command]]()
work <- now() - start
invisible(write_results())
cat(sprintf('{"work": %f, "skipped": %f}\n', work, skipped))
