from setuptools import find_packages, setup

setup(
    name="charnet_d2",
    version="0.1.0",
    description="CharNet (Convolutional Character Networks) as a detectron2 project",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=[*find_packages(include=["charnet_d2*"]), "charnet_d2.configs"],
    package_dir={"charnet_d2.configs": "configs"},
    package_data={"charnet_d2": ["py.typed", "weights/*"], "charnet_d2.configs": ["*.yaml", "*/*.yaml"]},
    install_requires=[
        "numpy",
        "opencv-python-headless",
        "openvino>=2025.0",
        "openvino-telemetry>=2026.5.1",  # OpenVINO brings it in, and 2025's ignores our opt-out.
        "pillow>=10.1",
        "pillow-avif-plugin>=1.5",  # conda-forge's Pillow has no AVIF of its own.
        "pillow-heif>=1.0",
        "pypdfium2>=5",
        "rapidfuzz",
        "shapely>=2.1",
        "simplejpeg>=1.7",
        "tqdm",
    ],
    extras_require={
        "train": [
            "huggingface_hub",
            "onnx",
            "onnxruntime",
            "pycocotools",
            "safetensors",
            "scipy",
            "tensorboard",
        ],
        "dev": [
            "hypothesis~=6.179",
            "mypy~=2.5.0",
            "pillow<13",  # As in environment.yml. The newest pillow-heif would make pip replace it.
            "pytest~=9.2",
            "ruff~=0.17.8",
        ],
    },
    entry_points={"console_scripts": ["charnet=charnet_d2.commands.cli:main"]},
)
