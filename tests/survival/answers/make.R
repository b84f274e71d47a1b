# R's answers on the bundled breast arrays' sheet, whose times are full of ties.
# From the repository root: Rscript tests/survival/answers/make.R (R 4.2.2, survival 3.5.3)
library(survival)
sheet <- na.omit(read.csv("src/cohortwise/data/examples/breast-array/samples.csv"))
sheet$site <- seq_len(nrow(sheet)) %% 3
sheet$negative <- as.integer(sheet$er == "negative")
answers <- NULL
for (within in c("", "+ strata(site)")) {
  model <- function(terms) as.formula(paste("Surv(months, event) ~", terms, within))
  fit <- coxph(model("age + size + negative"), sheet, control = coxph.control(eps = 1e-11))
  found <- summary(fit)
  ordered <- concordance(model("size"), sheet, reverse = TRUE)
  answers <- rbind(answers, data.frame(
    stratified = nchar(within) > 0, term = names(coef(fit)), hazard_ratio = found$conf.int[, 1],
    low = found$conf.int[, 3], high = found$conf.int[, 4], p = found$coefficients[, 5],
    p_proportional = cox.zph(fit)$table[1:3, "p"], grade_chi_square = survdiff(model("grade"), sheet)$chisq,
    size_c_index = coef(ordered), size_c_error = sqrt(ordered$var),
    area = summary(survfit(Surv(months, event) ~ 1, sheet), rmean = 60)$table[["rmean"]]
  ))
}
write.csv(answers, "tests/survival/answers/breast-array.csv", row.names = FALSE)
