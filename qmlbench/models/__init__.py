"""Scikit-learn estimators, quantum and classical, and the registry of model kinds."""

from qmlbench.core.spec import Registry
from qmlbench.models.base import Model

MODELS: Registry[Model] = Registry(
    "model",
    {
        "variational": "qmlbench.models.variational.general:Variational",
        "data_reuploading": "qmlbench.models.variational.data_reuploading:DataReuploading",
        "circuit_centric": "qmlbench.models.variational.circuit_centric:CircuitCentric",
        "iqp_variational": "qmlbench.models.variational.iqp_variational:IQPVariational",
        "dressed": "qmlbench.models.variational.dressed:Dressed",
        "tree_tensor": "qmlbench.models.variational.tree_tensor:TreeTensor",
        "separable_variational": "qmlbench.models.variational.separable:SeparableVariational",
        "metric_learner": "qmlbench.models.variational.metric_learner:MetricLearner",
        "kitchen_sinks": "qmlbench.models.variational.kitchen_sinks:KitchenSinks",
        "fidelity_kernel": "qmlbench.models.kernels.kinds:FidelityModel",
        "swap_kernel": "qmlbench.models.kernels.kinds:SwapModel",
        "projected_kernel": "qmlbench.models.kernels.kinds:ProjectedModel",
        "fourier_features": "qmlbench.models.twins.fourier_features:FourierFeatures",
        "sample_query": "qmlbench.models.twins.sample_query:SampleQuery",
        "discrete_log_solver": "qmlbench.models.twins.discrete_log_solver:DiscreteLogSolver",
        "born_machine": "qmlbench.models.generative.born:Born",
        "histogram": "qmlbench.models.generative.counting:Histogram",
        "independent_bits": "qmlbench.models.generative.counting:IndependentBits",
        "chow_liu": "qmlbench.models.generative.counting:ChowLiu",
        "bernoulli_mixture": "qmlbench.models.generative.bernoulli_mixture:BernoulliMixture",
        "rbm": "qmlbench.models.generative.rbm:Rbm",
        "bell_sampling": "qmlbench.models.quantum_data.hidden_pauli:BellSampling",
        "shadows": "qmlbench.models.quantum_data.hidden_pauli:Shadows",
        "shadow_features": "qmlbench.models.quantum_data.shadow_features:ShadowFeatures",
        "constant": "qmlbench.models.classical.constant:Constant",
        "logistic": "qmlbench.models.classical.logistic:Logistic",
        "knn": "qmlbench.models.classical.knn:NearestNeighbours",
        "rbf_svm": "qmlbench.models.classical.rbf_svm:RbfSvm",
        "random_forest": "qmlbench.models.classical.random_forest:RandomForest",
        "boosted_trees": "qmlbench.models.classical.boosted_trees:BoostedTrees",
        "mlp": "qmlbench.models.classical.mlp:Mlp",
        "sklearn": "qmlbench.models.classical.own_estimator:OwnEstimator",
    },
)
