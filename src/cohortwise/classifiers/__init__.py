"""Classifiers: scikit-learn estimators whose fitted state is plain arrays."""

from cohortwise.registry import Registry

CLASSIFIERS = Registry(
    __name__,
    {
        "auto": "auto:AutoClassifier",
        "ridge": "logistic:RidgeLogistic",
        "elastic-net": "logistic:ElasticNetLogistic",
        "lda": "lda:ShrunkenLDA",
        "svm": "svm:SupportVectorMachine",
        "knn": "knn:NearestNeighbours",
        "tree": "forest:DecisionTree",
        "forest": "forest:RandomForest",
        "xgboost": "boosting:BoostedTrees",
        "mlp": "mlp:MultilayerPerceptron",
        "two-stage-forest": "two_stage_forest:TwoStageForest",
        "cnn": "convolutional:ConvolutionalNetwork",
        "tgand": "convolutional:TrainedDiscriminator",
    },
)

__getattr__ = CLASSIFIERS.attribute
